# The Dutch actors speak fast, and CTC needs an encoder frame for each letter.
sample_rate: 16000
num_bins: 40
window_ms: 25
shift_ms: 10
