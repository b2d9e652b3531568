# 40 filterbanks and 40 spectral subband centroids, as in the paper.
based_on: ../../../TEMPLATE/lfmmi1/conf/features.yaml
centroids: true
