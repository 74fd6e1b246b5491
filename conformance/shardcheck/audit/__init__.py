"""Checking stored bytes. Write cases, `validate`, `inspect` and `generate` all use this."""
