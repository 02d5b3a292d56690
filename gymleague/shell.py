"""Quotes the words of the commands that gymleague prints, for the shells of this system."""

import os
import re
import shlex


def quoted(word: object) -> str:
    """Return a word in the form that gives it back when typed: in sh, or cmd and PowerShell."""
    text = str(word)
    if os.name != "nt":
        return shlex.quote(text)
    if re.fullmatch(r"[\w+=:./\\-][\w@+=:./\\-]*", text):
        return text
    # Backslashes are doubled before a quote, and only there.
    return '"' + re.sub(r'(\\*)("|$)', lambda found: 2 * found[1] + 2 * found[2], text) + '"'
