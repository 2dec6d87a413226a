"""What a race prints and writes: Markdown tables, the floors that it missed, and what it skipped."""

import math
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path


def geometric_mean(ratios: Iterable[float]) -> float:
    logarithms = [math.log(ratio) for ratio in ratios]
    return math.exp(sum(logarithms) / len(logarithms))


def figure(number: float) -> str:
    """Three digits, which is more than a shared machine can repeat."""
    return f"{number:.0f}" if number >= 100 else f"{number:#.3g}"


class Report:
    def __init__(self, name: str, folder: Path) -> None:
        self.folder = folder
        self._name = name
        self._lines: list[str] = []
        self._missed: list[str] = []
        self._skipped: list[str] = []
        folder.mkdir(parents=True, exist_ok=True)

    def say(self, line: str) -> None:
        print(line, flush=True)
        self._lines.append(line)

    def heading(self, *columns: str) -> None:
        self.row(*columns)
        self.say("|---" + "|--:" * (len(columns) - 1) + "|")

    def row(self, *cells: str | float | None) -> None:
        self.say("| " + " | ".join(figure(x) if isinstance(x, float) else str(x or "") for x in cells) + " |")

    def require(self, what: str, ratio: float | None, floor: float) -> None:
        """A floor is missed too if its ratio could not be measured."""
        if (ratio or 0) < floor:
            self._missed.append(f"{what} is {figure(ratio) if ratio else 'not measured'}, and should be {floor}")

    def skip(self, what: str) -> None:
        self._skipped.append(what)

    def has(self, package: str, purpose: str) -> bool:
        """Whether a package is installed. If not, its purpose is reported as skipped."""
        is_installed = find_spec(package) is not None
        if not is_installed:
            self.skip(f"{purpose} (no {package})")
        return is_installed

    def finish(self) -> int:
        path = self.folder / f"{self._name}.md"
        path.write_text("\n".join(self._lines) + "\n")
        verdict = "FAILED: " + "; ".join(self._missed) if self._missed else "passed"
        print(f"\nThe table is in {path}\n{verdict}; skipped: {', '.join(self._skipped) or 'nothing'}")
        return int(bool(self._missed))
