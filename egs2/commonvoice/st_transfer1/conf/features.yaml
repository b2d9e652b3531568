based_on: ../../../TEMPLATE/st_transfer1/conf/features.yaml
num_bins: 80
window_ms: 25
shift_ms: 10
