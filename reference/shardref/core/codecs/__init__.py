"""One module for each codec, and `parsing` to build chains of them from metadata."""
