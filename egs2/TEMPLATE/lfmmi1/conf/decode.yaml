# Every pair is tried on the dev set, and the best one decodes the test sets.
lm_weights: [0.8, 1.0, 1.3, 1.7, 2.2]
word_penalties: [0, 2]
beam: 13
max_active: 7000
