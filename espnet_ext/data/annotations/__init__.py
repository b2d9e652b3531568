"""Files that annotate stretches of a recording: one module for each format."""
