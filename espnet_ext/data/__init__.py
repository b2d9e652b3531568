"""Audio, Kaldi tables and Lhotse manifests: reading, checking and splitting."""
