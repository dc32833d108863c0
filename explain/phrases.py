"""Numbers and times as a narrative says them."""

from collections.abc import Mapping, Sequence

INTERVAL_NAMES = {"rr_ms": "RR", "pr_ms": "PR", "qrs_ms": "QRS", "qt_ms": "QT", "qtc_ms": "QTc"}


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def bits(value: float) -> str:
    return f"{value:.2f} bits"


def percent(share: float) -> str:
    """Never 0% or 100% for what is only nearly so."""
    if 0.005 <= share <= 0.995:
        return f"{100 * share:.0f}%"
    return "under 1%" if share < 0.005 else "over 99%"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{1000 * seconds:.0f} ms"
    if seconds < 120:
        return f"{seconds:.1f} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


def offset(ms: float) -> str:
    return f"{abs(ms):.0f} ms {'before' if ms < 0 else 'after'}"


def shift(across_and_down: Sequence[float], unit: str = "pixels", digits: int = 0) -> str:
    across, down = across_and_down
    return (
        f"{abs(across):.{digits}f} {unit} {'left' if across < 0 else 'right'} and "
        f"{abs(down):.{digits}f} {'up' if down < 0 else 'down'}"
    )


def in_ms(intervals: Mapping[str, float | None]) -> str:
    """Those that are known."""
    known = [(name, intervals.get(key)) for key, name in INTERVAL_NAMES.items()]
    return listed([f"{name} {ms:.0f} ms" for name, ms in known if ms is not None])


def tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def short_id(indicator: str) -> str:
    """Enough of an id to tell it from its neighbours in a picture."""
    return indicator.rpartition("-")[2][:4]


def sentence(*parts: str) -> str:
    """The parts that are not empty, with spaces between."""
    return " ".join(filter(None, parts))
