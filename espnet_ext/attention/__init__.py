"""Attention encoder-decoder recognisers: building, saving and decoding them."""
