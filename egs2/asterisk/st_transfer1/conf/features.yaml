based_on: ../../../TEMPLATE/st_transfer1/conf/features.yaml
sample_rate: 8000
