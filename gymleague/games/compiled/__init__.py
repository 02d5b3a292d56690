"""The games that come compiled, each file the rules of one."""
