"""Export of a trained player for use outside gymleague."""
