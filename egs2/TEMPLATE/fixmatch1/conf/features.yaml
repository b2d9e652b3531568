# Coarser than the paper's, which makes training on a CPU about twice as fast.
kind: log_mel
sample_rate: 16000
num_bins: 40
window_ms: 32
shift_ms: 20
