sample_rate: 8000
num_bins: 40
