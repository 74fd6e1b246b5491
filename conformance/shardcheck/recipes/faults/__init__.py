"""Ways to make a valid store invalid, one fault at a time."""
