"""The report's charts, as JSON for plotly.js. Long runs are downsampled to stay readable."""

import html
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Figure = dict[str, Any]

MOST_POINTS = 400
MOST_BINS = 32
COLOURS = ["#3b7ddd", "#e8833a", "#2fa67e", "#a476e0", "#d9568f", "#b89b1e", "#2bb0c7", "#8a93a3"]
_ALARM_COLOUR = "#e0483e"
_DASHES = ["solid", "dash", "dot", "dashdot"]


def label(name: str, most: int = 200) -> str:
    """Shorten and escape a name, since plotly reads HTML tags in every label."""
    name = " ".join(name.split())
    if len(name) > most:
        name = f"{name[: most // 2 - 2]}…{name[-(most // 2 + 1) :]}"
    return html.escape(name, quote=False)


def short_labels(names: Sequence[str], most: int) -> list[str]:
    """Cut names to about `most` characters, keeping the part that tells them apart."""
    labels = []
    for name in names:
        shared = [_shared_letters(name, other) for other in names if other != name]
        start = min(max(shared, default=0) - most // 2, len(name) - most + 1)
        cut = name if start <= 1 else "…" + name[start:]
        labels.append(cut if len(cut) <= most else cut[: most - 1] + "…")
    if len(set(labels)) < len(labels):
        return [f"{number}. {text}" for number, text in enumerate(labels, start=1)]
    return labels


def bins(count: int, most: int = MOST_BINS) -> np.ndarray:
    """Return the bin ([count] int64) of each of `count` items, in at most `most` equal bins."""
    return np.arange(count) * min(most, count) // max(count, 1)


def bins_of_two_kinds(few: int, many: int, most: int = MOST_BINS) -> np.ndarray:
    """Bin a `few` items and then `many` of another kind, so that no bin holds both kinds."""
    first = bins(few, most // 4)
    return np.r_[first, first.max(initial=-1) + 1 + bins(many, most)]


def bin_names(names: Sequence[str], bin_of: np.ndarray) -> list[str]:
    """Name each bin after its first item. `bin_of` ([N], ascending) is each name's bin."""
    _, starts, counts = np.unique(bin_of, return_index=True, return_counts=True)
    return [
        names[start] if count == 1 else f"{names[start]} +{count - 1}"
        for start, count in zip(starts, counts, strict=True)
    ]


def numbers(values: ArrayLike) -> Any:
    """Return an array as nested lists rounded to five digits, with None where it is not finite."""
    array = np.asarray(values, np.float64)
    short = [float(f"{value:.5g}") if np.isfinite(value) else None for value in array.flat]
    return np.array(short, object).reshape(array.shape).tolist()


def over_moves(traces: list[Figure], title: str, **y_axis: Any) -> Figure:
    """Return a chart of the traces against the number of moves played."""
    named = sum(trace.get("showlegend", True) for trace in traces)
    layout = {
        "xaxis": {"title": {"text": "moves played"}, "tickformat": "~s", "hoverformat": ",.0f"},
        "yaxis": {"title": {"text": title}, **y_axis},
        "showlegend": named > 1,
    }
    return {"data": traces, "layout": layout}


def over_seconds(traces: list[Figure], title: str, **y_axis: Any) -> Figure:
    """Return a chart of the traces against training time, in seconds, minutes or hours."""
    longest = max(max(filter(None, trace["x"]), default=0) for trace in traces)
    unit, seconds = [("seconds", 1), ("minutes", 60), ("hours", 3600)][
        (longest > 300) + (longest > 3 * 3600)
    ]
    traces = [trace | {"x": numbers(np.array(trace["x"], float) / seconds)} for trace in traces]
    figure = over_moves(traces, title, **y_axis)
    figure["layout"]["xaxis"] = {"title": {"text": f"{unit} of training"}, "hoverformat": ",.1f"}
    return figure


def loss_axis(traces: list[Figure]) -> dict[str, Any]:
    """Return the options for a logarithmic axis, or none if a value is not positive."""
    positive = all(value is None or value > 0 for trace in traces for value in trace["y"])
    return {"type": "log", "tickformat": ".2~g"} if positive else {}


def downsampled(
    x: np.ndarray, y: np.ndarray, most: int = MOST_POINTS
) -> tuple[np.ndarray, np.ndarray]:
    """Return the points at which `y` is finite, averaged down to at most `most`."""
    known = np.isfinite(y)
    bin_of = bins(int(known.sum()), most)
    counts = np.bincount(bin_of)
    return np.bincount(bin_of, x[known]) / counts, np.bincount(bin_of, y[known]) / counts


def curve(name: str, moves: np.ndarray, values: np.ndarray, colour: str = COLOURS[0]) -> Figure:
    """Return a line through the finite `values`, downsampled if there are many."""
    x, y = downsampled(moves, values)
    return {
        "name": label(name),
        "x": x.tolist(),
        "y": numbers(y),
        "mode": "lines" if len(x) > 3 else "lines+markers",
        "line": {"color": colour, "width": 2},
    }


def estimates(
    name: str,
    names: Sequence[str],
    moves: Sequence[int],
    values: np.ndarray,
    margins: np.ndarray,
    colour: str,
) -> list[Figure]:
    """Return a line through the snapshots' values, and a band for their intervals."""
    band = _band(moves, values - margins, values + margins, colour)
    line = _snapshots(label(name, 30), names, moves, values) | {
        "customdata": numbers(margins),
        "mode": "lines+markers" if len(moves) <= 60 else "lines",
        "line": {"color": colour, "width": 2},
        "hovertemplate": "%{text}: %{y:.4~r} ± %{customdata:.2~r}<extra></extra>",
    }
    return [band, line]


def seed_band(
    name: str, x: np.ndarray, values: np.ndarray, ends: Sequence[tuple[Any, Any]], index: int
) -> list[Figure]:
    """Return a line for the mean of the seeds' `values` [R, T], and a band for their range.

    The `ends` of seeds that go further are thin lines. `index` picks the colour.
    """
    colour, dash = COLOURS[index % len(COLOURS)], _DASHES[index // len(COLOURS) % len(_DASHES)]
    mean = curve(name, x, values.mean(axis=0), colour)
    mean["line"]["dash"] = dash
    traces = [mean | {"hovertemplate": "%{y:.4~r}<extra>%{fullData.name}</extra>"}]
    if len(values) > 1 and len(x):
        traces.insert(0, _band(x.tolist(), values.min(axis=0), values.max(axis=0), colour))
    for end in ends:
        thin = {"line": {"color": colour, "width": 0.7}, "mode": "lines" if len(x) else "markers"}
        traces.append(curve(name, *end) | thin | {"showlegend": not len(x) and end is ends[0]})
    return [trace | {"legendgroup": str(index)} for trace in traces]


def stars(names: Sequence[str], moves: Sequence[int], values: np.ndarray) -> Figure:
    """Return star markers for the delivered snapshots."""
    return _snapshots("delivered", names, moves, values) | {
        "mode": "markers",
        "marker": {"symbol": "star", "size": 14, "color": "#f2b01e", "line": {"width": 0.5}},
        "hovertemplate": "%{text} is delivered<extra></extra>",
    }


def level(name: str, last_move: float, value: float, index: int) -> Figure:
    """Return a horizontal line for a player that does not change, such as a baseline."""
    return {
        "name": label(name),
        "x": [0, last_move],
        "y": numbers([value, value]),
        "mode": "lines",
        "line": {"color": COLOURS[-1 - index % len(COLOURS)], "width": 1.5, "dash": "dot"},
    }


def mark_alarms(figure: Figure, alarms: Sequence[tuple[float, str]]) -> Figure:
    """Add a vertical line for each alarm, given as its move count and a short text."""
    if alarms:
        figure["layout"] |= {
            "yaxis2": {"overlaying": "y", "range": [0, 1], "visible": False},
            "showlegend": True,
        }
        marks = {
            "name": "alarm",
            "x": [x for moves, _ in alarms for x in (moves, moves, None)],
            "y": [0, 0.96, None] * len(alarms),
            "text": [label(text) for _, text in alarms for _ in range(3)],
            "yaxis": "y2",
            "mode": "lines+markers",
            "line": {"color": _ALARM_COLOUR, "width": 1, "dash": "dash"},
            "marker": {"symbol": "triangle-down", "size": [0, 12, 0] * len(alarms)},
            "hoverinfo": "text",
        }
        figure["data"].append(marks)
    return figure


def histogram(values: Sequence[int], counts: Sequence[int], title: str) -> Figure:
    """Return a histogram of games, in which `counts[i]` games had `values[i]`."""
    size = -(-(max(values) - min(values) + 1) // 60)
    columns = {
        "type": "histogram",
        "histfunc": "sum",
        "x": list(values),
        "y": list(counts),
        "xbins": {"start": min(values) - 0.5, "size": size},
        "marker": {"color": COLOURS[0]},
        "hovertemplate": "%{x}: %{y:,} games<extra></extra>",
    }
    x_axis = {"title": {"text": title}} | ({"dtick": 1} if max(values) - min(values) < 16 else {})
    layout = {"xaxis": x_axis, "yaxis": {"title": {"text": "games"}}, "bargap": 0.1, "height": 220}
    return {"data": [columns], "layout": layout}


def opponent_map(names: Sequence[str], edges: np.ndarray, games: np.ndarray) -> Figure:
    """Return a heatmap of each opponent's share of `games` [N, T], between `edges` [T + 1]."""
    with np.errstate(invalid="ignore"):
        shares = np.where(games > 0, games / games.sum(axis=0), np.nan)
    # One colour that thins out, so that more is bolder on a light page and on a dark one.
    stops = [(0, 0.1), (0.1, 0.35), (0.4, 0.7), (1, 1)]
    bar = {"orientation": "h", "thickness": 8, "outlinewidth": 0, "y": 1, "tickformat": ".0%"}
    cells = {
        "type": "heatmap",
        "x": edges.tolist(),
        "z": numbers(shares),
        "text": [[label(name, 60)] * games.shape[1] for name in names],
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[share, f"rgba(59,125,221,{alpha})"] for share, alpha in stops],
        "colorbar": bar,
        "hoverongaps": False,
        "hovertemplate": "%{text}: %{z:.1%} of games<extra></extra>",
    }
    # Ticks by position, so that names which look like numbers or dates stay names.
    ticks = {"tickvals": list(range(len(names))), "showgrid": False, "tickfont": {"size": 10}}
    figure = over_moves([cells], "", ticktext=list(map(label, short_labels(names, 18))), **ticks)
    figure["layout"]["height"] = max(130 + 13 * len(names), 190)
    return figure


def _snapshots(title: str, names: Sequence[str], moves: Sequence[int], y: np.ndarray) -> Figure:
    return {"name": title, "x": list(moves), "y": numbers(y), "text": list(map(label, names))}


def _shared_letters(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _band(x: Sequence[float], low: np.ndarray, high: np.ndarray, colour: str) -> Figure:
    return {
        "x": [*x, *reversed(x)],
        "y": numbers(np.r_[high, low[::-1]]),
        "mode": "lines",
        "fill": "toself",
        "fillcolor": f"{colour}33",
        "line": {"width": 0 if len(x) > 1 else 8, "color": f"{colour}33"},
        "hoverinfo": "skip",
        "showlegend": False,
    }
