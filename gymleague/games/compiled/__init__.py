"""The compiled games that come with gymleague, with one game's rules in each file."""
