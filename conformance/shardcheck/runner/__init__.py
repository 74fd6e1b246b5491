"""Running cases against adapters, and judging what comes of them."""
