# Overrides train.yaml for the target, after any transfer.
transfer_conf: {}
