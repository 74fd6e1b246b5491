"""`fuzz`: a random search. Every example becomes an ordinary case, and meets the ordinary judge."""
