# Around the dev set's best over a dozen models. A wider choice would fit the noise of its 600 words.
based_on: ../../../TEMPLATE/lfmmi1/conf/decode.yaml
lm_weights: [1.0, 1.1, 1.2]
word_penalties: [0, 1]
nbest: 20
rescore_lm_weights: [2.0]
rescore_weights: [1.0, 1.5, 2.0]
