"""What a run produces and what it is told to expect: the report, and known failures."""
