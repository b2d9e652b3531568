# The Dutch actors say nearly 30 letters a second, and CTC needs an encoder frame for each.
sample_rate: 16000
num_bins: 40
window_ms: 25
shift_ms: 10
