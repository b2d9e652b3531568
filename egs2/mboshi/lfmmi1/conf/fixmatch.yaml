based_on: ../../../TEMPLATE/lfmmi1/conf/fixmatch.yaml
specaug_conf:
  warp: [0.9, 1.1]  # not in the template, as --pretrained gives no spectra
