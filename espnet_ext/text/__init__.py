"""Normalisation, lexicons and n-gram language models."""
