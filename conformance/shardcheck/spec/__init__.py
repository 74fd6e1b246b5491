"""The specification as the suite sees it: the clause ledger, and checks of the text against it."""
