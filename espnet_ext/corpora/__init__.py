"""One module for each corpus: `download` where it may be fetched, and `prepare`."""
