# As in Kaldi's recipes.
size: 100
gaussians: 512
