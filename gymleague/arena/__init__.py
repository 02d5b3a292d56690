"""The play loop, and what is built on it: tournaments, matches, levels and replays."""
