# Kaldi's flat-start settings.
word_positions: false
min_biphone_count: 100
phone_lm_order: 4
phone_lm_extra_histories: 2000
