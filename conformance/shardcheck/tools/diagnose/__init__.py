"""`diagnose`: finding the causes of failures by experiment."""
