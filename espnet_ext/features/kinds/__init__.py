"""The kinds of features. `kind: NAME` in features.yaml means the class in NAME.py here."""
