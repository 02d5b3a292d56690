"""Inspection of a game by random play: its profile, traits, teams and faults."""
