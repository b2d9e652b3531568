"""Our speed beside each peer's, on the same work in one run."""
