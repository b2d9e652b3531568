# Overrides train.yaml for every system of stage 10. The paper's best threshold; the rest is ours.
fixmatch_conf:
  threshold: 0.5
  weight: 0.5
  unlabelled_ratio: 2.3
optim_conf:
  lr: 0.001
max_epoch: 60
