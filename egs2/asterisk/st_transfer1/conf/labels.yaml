# A narrow beam, as translating takes most of a minute.
based_on: ../../../TEMPLATE/st_transfer1/conf/labels.yaml
beam_size: 3
