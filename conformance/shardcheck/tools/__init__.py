"""One package or module for each job that a command does, other than `run`."""
