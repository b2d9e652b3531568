# Every pair of weights, and each CTC weight without the LM, is tried on part of the dev set.
beam_size: 5
ctc_weights: [0, 0.15, 0.3, 0.5]
least_gain: 0.7  # in standard errors. On a small dev set, a higher CTC weight can win by chance
lm_weights: [0.2]
tuning_utterances: 100
max_lm_oov_rate: 40  # in percent. An LM that lacks more of the dev words wins only by chance
