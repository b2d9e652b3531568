based_on: ../../../TEMPLATE/fixmatch1/conf/features.yaml
sample_rate: 8000
