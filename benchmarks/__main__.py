"""Run every benchmark, or the named ones, and print one table."""

import os
import sys
import tempfile
import traceback
from importlib import import_module
from pathlib import Path

from benchmarks.figures import Figure

FOLDER = Path(__file__).parent


def number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def line(figure: Figure) -> str:
    peer = f"{figure.peer} {number(figure.theirs)}".strip()
    ratio = f"{number(figure.ratio)}x" if figure.ratio else ""
    met = {True: "yes", False: "**no**", None: ""}[figure.met]
    cells = [figure.job, f"{number(figure.ours)} {figure.unit}", peer, ratio, figure.goal, met]
    return "| " + " | ".join(cells) + " |"


def main() -> None:
    known = sorted(p.stem for p in FOLDER.glob("[a-z]*.py") if "\ndef run(" in p.read_text())
    names = sys.argv[1:] or known
    if unknown := set(names) - set(known):
        sys.exit(f"No benchmark is called {', '.join(unknown)}. Choose from: {', '.join(known)}.")
    lines, failed = [], []
    for name in names:
        print(f"Running {name}…", file=sys.stderr)
        try:
            found = [line(figure) for figure in import_module(f"benchmarks.{name}").run()]
        except Exception:
            traceback.print_exc()
            failed.append(name)
        else:
            print(*found, sep="\n", file=sys.stderr)
            lines += found
    print("| Job | Rating Stream | Peer | Ratio | Goal | Met |\n" + "| --- " * 6 + "|")
    print(*lines, sep="\n")
    if failed:
        sys.exit(f"These did not finish: {', '.join(failed)}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["RATINGS_SNAPSHOTS"]:
        main()
