# As in Kaldi's recipes.
based_on: ../../../TEMPLATE/lfmmi1/conf/ivector.yaml
size: 100
gaussians: 512
