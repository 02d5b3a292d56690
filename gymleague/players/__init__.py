"""Everything that picks actions, and how it is saved and loaded."""
