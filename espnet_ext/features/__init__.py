"""Filterbanks, subband centroids, i-vectors and augmentation."""
