"""A bar for each player's value."""

from pathlib import Path

from stream.events.valuations import Valuation
from stream.library.plotting.figure import COLOURS, plotting

MOST_BARS = 40
_LONGEST_LABEL = 48


def plot_values(valuation: Valuation, path: str | Path) -> None:
    """Of many players, those furthest from zero."""
    shown = sorted(valuation.values, key=lambda row: -abs(row.value))[:MOST_BARS]
    shown.sort(key=lambda row: row.value)
    labels = [" ".join((row.description or row.player).split()) for row in shown]
    sampled = valuation.samples is not None
    with plotting(path, size=(8.0, 1.6 + 0.26 * len(shown))) as figure:
        axes = figure.subplots()
        axes.barh(
            range(len(shown)),
            [row.value for row in shown],
            xerr=[1.96 * row.stderr for row in shown] if sampled else None,
            color=[COLOURS[row.value < 0] for row in shown],
            error_kw={"capsize": 2.5, "elinewidth": 1.0},
        )
        axes.set_yticks(range(len(shown)), list(map(_shortened, labels)))
        axes.set_ylim(-0.7, len(shown) - 0.3)
        axes.axvline(0.0, color="black", linewidth=0.8)
        axes.grid(visible=False, axis="y")
        axes.locator_params(axis="x", nbins=6)
        unit = f"{valuation.scoring.model} loss saved a match" if valuation.scoring else "value"
        axes.set_xlabel(unit + (", with 95% intervals" if sampled else ""))
        players = len(valuation.values)
        some = f"\nThe {len(shown)} largest of {players:,}" if players > len(shown) else ""
        axes.set_title(valuation.heading + some)


def _shortened(label: str) -> str:
    label = "".join(filter(str.isprintable, label))
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
