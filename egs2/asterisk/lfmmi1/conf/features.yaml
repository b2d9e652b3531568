based_on: ../../../TEMPLATE/lfmmi1/conf/features.yaml
sample_rate: 8000
