"""Measured figures beside their targets, printed as the rows of a Markdown table."""

from collections.abc import Iterable


def percentile(samples: Iterable[float], fraction: float) -> float:
    ordered = sorted(samples)
    return ordered[min(len(ordered) - 1, int(fraction * len(ordered)))]


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


class Report:
    """A row with neither `at_least` nor `at_most` only informs."""

    def __init__(self) -> None:
        self.missed: list[str] = []

    def heading(self, group: str) -> None:
        print(f"\n### {group}\n\n| Work | Measured | Target | Holds |\n|---|---|---|---|", flush=True)

    def value(
        self,
        work: str,
        value: float,
        unit: str,
        *,
        at_least: float | None = None,
        at_most: float | None = None,
    ) -> None:
        """A figure whose target is in its own unit."""
        self._row(work, f"{_number(value)} {unit}", value, f" {unit}", at_least, at_most)

    def ratio(
        self,
        work: str,
        ours: float,
        peer_name: str,
        peer: float,
        unit: str,
        *,
        at_least: float | None = None,
        at_most: float | None = None,
    ) -> None:
        """A figure whose target is a multiple of a peer's: `ours / peer`."""
        measured = f"{ours / peer:.2f}× {peer_name} ({_number(ours)} against {_number(peer)} {unit})"
        self._row(work, measured, ours / peer, "×", at_least, at_most)

    def speedup(
        self, work: str, ours: float, peer_name: str, peer: float, unit: str, *, at_least: float
    ) -> None:
        """A duration that should be `at_least` times shorter than a peer's."""
        measured = (
            f"{peer / ours:.2f}× faster than {peer_name} ({_number(ours)} against {_number(peer)} {unit})"
        )
        self._row(work, measured, peer / ours, "×", at_least, None)

    def _row(
        self,
        work: str,
        measured: str,
        figure: float,
        unit: str,
        at_least: float | None,
        at_most: float | None,
    ) -> None:
        if at_least is not None:
            target, holds = f"≥ {at_least:g}{unit}", figure >= at_least
        elif at_most is not None:
            target, holds = f"≤ {at_most:g}{unit}", figure <= at_most
        else:
            print(f"| {work} | {measured} | | |", flush=True)
            return
        if not holds:
            self.missed.append(work)
        print(f"| {work} | {measured} | {target} | {'yes' if holds else '**no**'} |", flush=True)
