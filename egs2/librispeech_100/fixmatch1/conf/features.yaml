# Those of Qi et al.
sample_rate: 16000
num_bins: 80
window_ms: 50
shift_ms: 12.5
