"""The ledger: every rule of the specification that a case can cite, as a clause."""
