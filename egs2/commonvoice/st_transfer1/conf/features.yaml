sample_rate: 16000
num_bins: 80
window_ms: 25
shift_ms: 10
