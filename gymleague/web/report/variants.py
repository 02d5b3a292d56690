"""Groups runs into variants, within which the requested settings differ only in the seed."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gymleague.games.inspection.fingerprint import same_rules
from gymleague.web.report.saved_run import SavedRun

DEFAULT = "default"
ABSENT = "\N{EN DASH}"
LONGEST_LABEL = 48
_ONLY_WATCHING = {
    "training.display_step",
    "training.display_digits",
    "training.checkpoint_seconds",
    "training.tensorboard",
    "game.timeout",
}


@dataclass
class Variant:
    """A group of runs that were started with the same settings."""

    choices: dict[str, str]
    """This variant's values of the settings that the user chose differently among the runs."""
    runs: list[SavedRun] = field(default_factory=list)
    label: str = ""

    @property
    def seeds(self) -> list[SavedRun]:
        """The longest run of each seed, since two runs of one seed are not two trials."""
        by_length = sorted(self.runs, key=lambda run: run.moment.moves)
        return list({run.record.seed: run for run in by_length}.values())


def settings_of(run: SavedRun) -> dict[str, str]:
    """Return all of a run's settings except its seed, as text, with the defaults filled in."""
    record, config = run.record, run.record.config.model_dump(mode="json")
    start = {
        "game": record.game,
        **{f"--game-arg {key}": value for key, value in record.game_args.items()},
        "--algorithm": record.algorithm_source or record.algorithm,
        "--time": record.budget.seconds and f"{record.budget.seconds:g}s",
        "--moves": record.budget.moves,
        "--from": record.start_from,
        "--imitate": "given in Python" if record.imitate == "" else record.imitate,
        "--network": record.network or ("given in Python" if record.custom_network else None),
        "--sensor": record.sensor,
        "--no-compiled": None if record.compiled else True,
    }
    flat = {f"{part}.{key}": value for part in config for key, value in config[part].items()}
    asked = {key: value for key, value in start.items() if value is not None}
    return {key: _text(value) for key, value in (asked | flat).items()}


def variants_of(runs: Sequence[SavedRun]) -> list[Variant]:
    """Group the runs into variants, in the order of each variant's first run.

    Some defaults follow from the machine's speed, so runs are told apart only by what was chosen.
    """
    settings = [
        settings_of(run) | {"rules": version}
        for run, version in zip(runs, _rules(runs), strict=True)
    ]
    # Different names for the same game do not make different variants.
    if len({run.record.spec.get("name", run.record.game) for run in runs}) == 1:
        settings = [own | {"game": runs[0].record.game} for own in settings]
    columns = {}
    for key in dict.fromkeys(key for own in settings for key in own if key not in _ONLY_WATCHING):
        values = [own.get(key, ABSENT) for own in settings]
        chosen = [_was_chosen(run, key) for run in runs]
        if len({value for value, own in zip(values, chosen, strict=True) if not own}) > 1:
            values = [value if own else DEFAULT for value, own in zip(values, chosen, strict=True)]
        if len(set(values)) > 1:
            columns[key] = values
    variants: dict[tuple[str, ...], Variant] = {}
    for index, run in enumerate(runs):
        choices = {key: values[index] for key, values in columns.items()}
        variants.setdefault(tuple(choices.values()), Variant(choices)).runs.append(run)
    _label(list(variants.values()), run_names(runs))
    return list(variants.values())


def differing_defaults(variants: Sequence[Variant]) -> dict[str, list[str]]:
    """Return the derived defaults that differ among the runs, with each variant's values."""
    settings = [[settings_of(run) for run in variant.runs] for variant in variants]
    keys = dict.fromkeys(key for seeds in settings for own in seeds for key in own if "." in key)
    rows = {
        key: [dict.fromkeys(own.get(key, ABSENT) for own in seeds) for seeds in settings]
        for key in keys
        if key not in variants[0].choices or any(v.choices[key] == DEFAULT for v in variants)
    }
    return {
        key: [" or ".join(values) for values in row]
        for key, row in rows.items()
        if len({value for values in row for value in values}) > 1
    }


def run_names(runs: Sequence[SavedRun]) -> dict[Path, str]:
    """Name each run by its path from the folder that holds them all."""
    top = os.path.commonpath([run.path.parent for run in runs])
    return {run.path: run.path.relative_to(top).as_posix() for run in runs}


def _was_chosen(run: SavedRun, key: str) -> bool:
    given = run.record.given
    return given is None or key in given or key.startswith("--") or "." not in key


def _rules(runs: Sequence[SavedRun]) -> list[str]:
    """Return which version of its game's rules each run had, judged by their fingerprints."""
    seen: dict[Any, list[dict[str, Any] | None]] = {}
    versions = []
    for run in runs:
        settings, rules = run.record.config.game, run.record.rules
        game = run.game, run.record.sensor, settings.max_steps, settings.action_bins
        known = seen.setdefault((*game, run.record.compiled), [])
        if not any(same_rules(other, rules) for other in known):
            known.append(rules)
        versions.append(f"version {1 + [same_rules(other, rules) for other in known].index(True)}")
    return versions


def _label(variants: list[Variant], names: dict[Path, str]) -> None:
    """Label variants by the settings that differ or, if that is too long, by their first runs."""
    labels = [
        ", ".join(
            f"{key.split()[-1].lstrip('-')}={value}"
            for key, value in variant.choices.items()
            if value not in (ABSENT, DEFAULT)
        )
        or "defaults"
        for variant in variants
    ]
    fit = 1 < len(set(labels)) == len(labels) and max(map(len, labels)) <= LONGEST_LABEL
    for variant, label in zip(variants, labels, strict=True):
        first, *rest = (names[run.path] for run in variant.runs)
        variant.label = label if fit else first + f" and {len(rest)} more" * bool(rest)


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
