"""The HTML report, the replay page and the play page."""
