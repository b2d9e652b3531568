# One weight, to spare the long dev set a search for each.
based_on: ../../../TEMPLATE/st_transfer1/conf/decode.yaml
ctc_weights: [0.6]
