min_biphone_count: 50
phone_lm_order: 3
phone_lm_extra_histories: 200
