# An LM of so little text gets more letters right at a low weight.
based_on: ../../../TEMPLATE/lfmmi1/conf/decode.yaml
lm_weights: [0.55, 0.7, 0.85, 1.0]
word_penalties: [-0.5, 0]
