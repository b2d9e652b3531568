"""FixMatch for attention models, with speech-chain reconstruction (Qi et al., 2022)."""
