"""Fine-tuning a pretrained recogniser: its configs, the time that it takes, and its export."""
