# 40 filterbanks and 40 spectral subband centroids, as in the paper.
sample_rate: 16000
num_bins: 40
centroids: true
