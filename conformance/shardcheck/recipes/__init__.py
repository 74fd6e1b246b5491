"""From a recipe to a case. The corpus, `fuzz`, `make` and `diagnose` build their cases here."""
