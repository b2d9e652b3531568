from espnet_ext.cli.step.dumping import dumping
from espnet_ext.features.spectral import SpectralFeatures

command = dumping(SpectralFeatures)
