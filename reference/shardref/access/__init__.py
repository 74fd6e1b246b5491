"""The layer above the format: stores, selections and threads. The core does not know it."""
