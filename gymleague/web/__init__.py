"""The report and the play page."""
