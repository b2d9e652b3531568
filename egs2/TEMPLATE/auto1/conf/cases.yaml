# Each section overrides train.yaml in one case.

# Untrained Whisper gets most letters right. Part of the way back to it, the model forgets less.
known_language:
  kept_change: {encoder: 0.75, decoder: 0.4}
  kept_change_updates: 250

# It gets most letters of the language wrong.
new_language:
  encoder_conf: {silence_frames: 4}  # faster, and the long training adapts to it
  tuned_lr_factor: 0.06
  passes: 10

# --fine-tune lora
lora:
  encoder_conf: {lora_rank: 32}
  decoder_conf: {lora_rank: 32}
  optim_conf: {lr: 0.001}

# The model is only an encoder, so a small decoder on letters is trained beside it.
wav2vec2:
  encoder: hf_wav2vec2
  decoder: attention_lstm
  decoder_conf: {hidden_size: 192, attention: location, attention_size: 96, dropout: 0.1}
  model_conf: {ctc_weight: 0.7}
  specaug_conf: {freq_masks: 0, time_width: 8, warp: null, tempo: null}
  tuned_lr_factor: 0.05
  batch_type: length
  shuffle_within_batch: false
  batch_bins: 1000
  passes: 10
