# A bigram denominator. Letters in 15 minutes of text support no more.
based_on: ../../../TEMPLATE/lfmmi1/conf/lang.yaml
phone_lm_order: 2
phone_lm_extra_histories: 100
