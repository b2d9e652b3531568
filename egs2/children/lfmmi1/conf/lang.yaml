# Kaldi's flat-start settings.
based_on: ../../../TEMPLATE/lfmmi1/conf/lang.yaml
min_biphone_count: 100
phone_lm_order: 4
phone_lm_extra_histories: 2000
