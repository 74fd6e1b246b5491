"""Looking at real arrays: `validate` and `inspect`, both on top of the one audit."""
