"""When each word of a known text was said, and whether it was read as it is written."""
