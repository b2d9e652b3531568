"""Network layers, independent of any training objective."""

SUBSAMPLING = 3  # input frames for each output frame of a chain model
