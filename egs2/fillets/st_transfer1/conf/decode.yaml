# One weight, to spare the long dev set a search for each.
beam_size: 5
ctc_weights: [0.6]
