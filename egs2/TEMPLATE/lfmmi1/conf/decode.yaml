lm_weights: [0.7, 1.0, 1.4]
word_penalties: [0, 2]
