"""The `gymleague` program: its commands, and how their failures reach the user."""

import atexit
import gc
import io
import signal
import sys
import traceback
import warnings
from contextlib import nullcontext, redirect_stderr, redirect_stdout
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from gymleague.cli.check import check
from gymleague.cli.exploit import exploit
from gymleague.cli.export import export
from gymleague.cli.games import games
from gymleague.cli.levels import levels
from gymleague.cli.match import match
from gymleague.cli.options import only_json_on_stdout
from gymleague.cli.play import play
from gymleague.cli.rate import rate
from gymleague.cli.replay import replay
from gymleague.cli.report import report
from gymleague.cli.terminal import PlainStream, escaped
from gymleague.cli.tournament import tournament
from gymleague.cli.train import resume, train
from gymleague.errors import GameError, InputError
from gymleague.games.exits import exits_as_errors
from gymleague.training.signals import exit_on_signal

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    *(train, resume, tournament, rate, replay, match, levels, exploit),
    *(report, play, export, check, games),
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _program(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Turn any PettingZoo or Gymnasium game into a self-play league.

    Example: gymleague train connect_four_v3 --time 2m --out runs/c4
    """
    if context.invoked_subcommand is None:
        print(f"gymleague {version('gymleague')}" if show_version else context.get_help())


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit: 0 done, 1 the user's code failed, 2 bad input, 130 Ctrl-C."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name must not crash a narrow encoding.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Torch and numba make a million lasting objects, which each full collection would visit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, exit_on_signal)
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, exit_on_signal)
    as_json = "--json" in (sys.argv if arguments is None else arguments)
    try:
        with (
            warnings.catch_warnings(),
            redirect_stdout(PlainStream(sys.stdout)),
            redirect_stderr(PlainStream(sys.stderr)),
            only_json_on_stdout() if as_json else nullcontext(),
            exits_as_errors(),
        ):
            warnings.showwarning = lambda message, *_, **__: _print_error(f"warning: {message}")
            # Given None, typer reads the command line, and expands `bots/*.py` on Windows.
            status = app(arguments, prog_name="gymleague", standalone_mode=False)
    except typer.TyperException as error:
        _print_error(f"error: {error.format_message()} See --help.")
        status = 2
    except (InputError, GameError) as error:
        _print_error(f"error: {error}")
        status = 2 if isinstance(error, InputError) else 1
    except (KeyboardInterrupt, typer.Abort):
        status = 130
    except Exception as error:
        _print_error(_user_traceback(error))
        status = 1
    sys.exit(status or 0)


def _print_error(text: str) -> None:
    print(escaped(text), file=sys.stderr)


def _user_traceback(error: Exception) -> str:
    """Format the user's part of a traceback, or all of it if the error arose in gymleague."""
    report = traceback.TracebackException.from_exception(error)
    package = Path(__file__).parents[1]
    ours = [
        i for i, frame in enumerate(report.stack) if Path(frame.filename).is_relative_to(package)
    ]
    report.stack[:] = report.stack[ours[-1] + 1 :] or report.stack
    return "".join(report.format()).rstrip()
