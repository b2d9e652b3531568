# Telephone speech. The sources are brought down to its rate.
based_on: ../../../TEMPLATE/st_transfer1/conf/features.yaml
sample_rate: 8000
num_bins: 64
window_ms: 25
shift_ms: 10
