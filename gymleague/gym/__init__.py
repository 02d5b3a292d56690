"""The Gymnasium plug-in."""
