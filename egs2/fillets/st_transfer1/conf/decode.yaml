# Every weight is tried on the dev set, and the best one decodes the test sets.
beam_size: 5
ctc_weights: [0.3, 0.5]
