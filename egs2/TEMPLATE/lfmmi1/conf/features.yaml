kind: fbank
sample_rate: 16000
num_bins: 40
centroids: false
subtract_mean: true
