sample_rate: 8000
num_bins: 40
window_ms: 32
shift_ms: 20
