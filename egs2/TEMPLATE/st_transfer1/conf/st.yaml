# Overrides train.yaml for speech translation.
transfer_conf: {}
