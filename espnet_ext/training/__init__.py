"""Additions to ESPnet's trainer that every method can use."""
