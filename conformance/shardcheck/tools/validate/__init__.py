"""`validate`: checking real arrays."""
