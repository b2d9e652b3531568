# For an hour of speech or less. A 4-gram denominator would learn so small a text by heart.
word_positions: false
min_biphone_count: 50
phone_lm_order: 3
phone_lm_extra_histories: 200
