# Those of Qi et al.
based_on: ../../../TEMPLATE/fixmatch1/conf/features.yaml
num_bins: 80
window_ms: 50
shift_ms: 12.5
