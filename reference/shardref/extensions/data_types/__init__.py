"""One module for each family of data types."""
