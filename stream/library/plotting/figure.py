"""The figure that every plot is drawn on, saved to a file without a display."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stream.errors import RatingsError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
"""From the palette of Okabe and Ito, which stays distinct under colour blindness."""

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # A name with dollar signs is only a name.
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "date.converter": "concise",
}


def plot_format(path: str | Path) -> str:
    """Call it before a long job, so that a wrong ending is refused at once."""
    ending = Path(path).suffix.lower().removeprefix(".")
    if ending not in FORMATS:
        raise RatingsError(f"{path}: a plot's name must end in .png, .svg or .pdf.")
    return ending


@contextmanager
def plotting(path: str | Path, *, size: tuple[float, float] = (8.0, 4.5)) -> Iterator["Figure"]:
    """A figure, in inches, that is saved when the block ends. Draw only inside the block."""
    ending = plot_format(path)

    from matplotlib import rc_context
    from matplotlib.figure import Figure

    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=size, dpi=150, layout="constrained")
        yield figure
        figure.savefig(path, format=ending)
