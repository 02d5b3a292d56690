"""Reads users' results files: bytes become sheets, then columns, scores and games."""
