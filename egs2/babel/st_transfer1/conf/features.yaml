# Telephone speech. The sources are brought down to its rate.
sample_rate: 8000
num_bins: 64
window_ms: 25
shift_ms: 10
