# The layers of Qi et al. The subsampling, masks and optimiser are ours.
based_on: ../../../TEMPLATE/fixmatch1/conf/train.yaml
encoder_conf:
  hidden_size: 256
  output_size: 512
  subsample: [2, 2]
  dropout: 0.2
decoder_conf:
  hidden_size: 512
  attention: add
  attention_size: 256
  dropout: 0.2
model_conf:
  ctc_weight: 0.0
specaug_conf:
  freq_masks: 2
  freq_width: 20
  time_masks_per_second: 0.24
  time_width: 50
  warp: null
  tempo: null
optim_conf:
  lr: 0.002
  weight_decay: 0.05
batch_bins: 30000
num_workers: 2
max_epoch: 100
keep_nbest_models: 5
num_iters_per_epoch: null
