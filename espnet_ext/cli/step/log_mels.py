from espnet_ext.cli.step.dumping import dumping
from espnet_ext.features.log_mel import LogMelFeatures

command = dumping(LogMelFeatures)
