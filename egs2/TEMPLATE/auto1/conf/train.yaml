# Fine-tuning a Whisper on a language that it knows. docs/fine_tuning.md explains the keys.
encoder: hf_whisper
decoder: hf_whisper
model_conf:
  ctc_weight: 0.3
specaug: spectral_augment
specaug_conf:
  freq_width: 15
  time_masks_per_second: 1
  time_width: 15
  warp: [0.9, 1.1]
  tempo: [0.9, 1.1]
optim: fused_adamw
optim_conf:
  lr: 0.002  # of new weights: the CTC branch and LoRA
tuned_lr_factor: 0.015
grad_clip: 1
scheduler: warmup_decay
scheduler_conf: {warmup: 0.1, final: 0.01}
batch_type: unsorted
shuffle_within_batch: true
batch_seconds: 20
passes: 4
max_epoch: 2  # how many checkpoints the passes are divided into
keep_nbest_models: 1
# For st_transfer1, whose systems count their training in epochs.
batch_size: 6
num_iters_per_epoch: 50
