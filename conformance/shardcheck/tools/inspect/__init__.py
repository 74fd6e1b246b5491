"""`inspect`: showing where every byte of a shard goes."""
