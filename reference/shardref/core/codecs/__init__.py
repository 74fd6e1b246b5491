"""One module for each codec, with `interfaces` for what they share and `parsing` for lists."""
