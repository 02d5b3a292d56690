"""Building blocks that the built-in algorithms share."""
