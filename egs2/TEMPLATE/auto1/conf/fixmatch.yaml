# Overrides train.yaml for going on from a fine-tuned model with untranscribed speech.
fixmatch_conf:
  unlabelled_ratio: 3
  threshold: 0.5
  refresh_interval: 25
batch_seconds: 8
passes: 2
