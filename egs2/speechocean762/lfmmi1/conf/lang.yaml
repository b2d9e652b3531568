# Few units: with an hour of varied voices, rarer biphones cost more than they bring.
based_on: ../../../TEMPLATE/lfmmi1/conf/lang.yaml
word_positions: true
min_biphone_count: 200
