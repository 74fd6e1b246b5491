"""`make`: fixtures built from options."""
