"""The one audit of stored bytes, behind write cases, `validate`, `inspect` and `generate`."""
