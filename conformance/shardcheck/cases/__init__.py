"""Cases: the one form that the corpus, fuzzing and `make` all share, and how it is stored."""
