"""The adapter protocol's vocabulary. These modules need NumPy and nothing else."""
