"""Offline HTML reports on runs, tournaments, matches and results files."""
