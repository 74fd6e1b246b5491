"""One module for each codec, and what several of them share."""
