"""Stops a command at a chosen moment of its writing."""

from pathlib import Path


def die_after_replacing(monkeypatch, name):
    """Raise KeyboardInterrupt as soon as a file of this name has been moved into place."""
    replace = Path.replace

    def dying(self, target):
        replace(self, target)
        if Path(target).name == name:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", dying)
