"""One batched beam search for every attention decoder."""
