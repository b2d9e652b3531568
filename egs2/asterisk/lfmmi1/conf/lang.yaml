# A bigram denominator. Letters in 15 minutes of text support no more.
min_biphone_count: 50
phone_lm_order: 2
phone_lm_extra_histories: 100
