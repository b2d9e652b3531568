# Few units: with an hour of varied voices, rarer biphones cost more than they bring.
word_positions: true
min_biphone_count: 200
phone_lm_order: 3
phone_lm_extra_histories: 200
