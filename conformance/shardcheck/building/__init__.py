"""From a recipe to a case. The corpus, fuzzing and `make` all build their cases here."""
