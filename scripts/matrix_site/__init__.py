"""The static site that shows libraries against features. scripts/matrix builds it."""
