import io

import pytest

from gymleague.cli.terminal import Console, PlainStream
from tests.support.tiny_games import Quiz

CLEAR = "\x1b[2J"


class Loud(Quiz):
    def __init__(self, fails=False):
        super().__init__()
        print(f"printed{CLEAR}")
        self.fails = fails

    def step(self, action):
        if self.fails:
            raise ValueError(f"raised{CLEAR}")
        return super().step(action)


@pytest.mark.parametrize(
    "command", [["check"], ["tournament", "random", "random"], ["match", "random"]], ids=str
)
def test_escape_codes_in_prints_and_errors_are_written_out(cli, command):
    game = "tests.cli.test_terminal:Loud"
    status, *printed = cli(command[0], game, *command[1:], "--game-arg", "fails=true")
    text = "".join(printed)
    assert status == 1 and "\x1b" not in text
    assert r"printed\x1b[2J" in text and r"raised\x1b[2J" in text


def test_a_terminal_gets_our_colours_but_no_code_from_the_text():
    terminal = io.StringIO()
    console = Console(file=PlainStream(terminal), force_terminal=True, color_system="standard")
    console.print(f"a{CLEAR}", style="red", markup=False, highlight=False)
    assert terminal.getvalue() == "\x1b[31m" + r"a\x1b[2J" + "\x1b[0m\n"
