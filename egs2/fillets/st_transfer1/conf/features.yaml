# The Dutch actors speak fast, and CTC needs an encoder frame for each letter.
based_on: ../../../TEMPLATE/st_transfer1/conf/features.yaml
window_ms: 25
shift_ms: 10
