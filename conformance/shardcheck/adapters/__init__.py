"""The runner's side of the protocol: talking to an implementation that may do anything."""
