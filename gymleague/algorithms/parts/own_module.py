"""The user's own torch module, which a saved player needs again."""

from gymleague.errors import InputError
from gymleague.nn.inputs import ModuleFactory


def own_module(trained_with_one: bool, given: ModuleFactory | None) -> ModuleFactory | None:
    """Return the user's module for a policy trained with one, or None for the built-in network."""
    if trained_with_one and given is None:
        raise InputError(
            "it was trained with your own network, and loading never runs code from a file; "
            "name the class again with --network FILE.py:CLASS, or network= in Python"
        )
    return given if trained_with_one else None
