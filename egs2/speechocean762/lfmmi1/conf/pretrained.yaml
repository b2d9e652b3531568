# In place of train.yaml with --pretrained. The template's, with stronger augmentation.
based_on: ../../../TEMPLATE/lfmmi1/conf/pretrained.yaml
encoder_conf:
  tdnnf_strides: [1, 2, 3]
  input_dropout: 0.3
model_conf:
  consistency_weight: 0.2
specaug_conf:
  time_masks_per_second: 2.5
  time_width: 8
  tempo: [0.85, 1.25]
