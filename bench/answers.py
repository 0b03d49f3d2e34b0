"""Whether two engines gave the same rows."""

import math

Rows = list[list[str]]

# Spark rounds a decimal quotient to a few places, where the peers keep a double or round elsewhere.
TOLERANCE = 1e-6
MIN_ROUNDED_PLACES = 3


def same(ours: Rows, theirs: Rows) -> bool:
    """In order, or failing that in any order, since rows that tie may come either way."""
    return in_order(ours, theirs) or in_order(sorted(ours, key=sort_key), sorted(theirs, key=sort_key))


def in_order(ours: Rows, theirs: Rows) -> bool:
    return len(ours) == len(theirs) and all(
        len(a) == len(b) and all(map(same_value, a, b)) for a, b in zip(ours, theirs, strict=True)
    )


def same_value(ours: str, theirs: str) -> bool:
    a, b = number(ours), number(theirs)
    if a is None or b is None:
        return ours == theirs
    places = len(ours.partition(".")[2])
    if places < MIN_ROUNDED_PLACES:
        return math.isclose(a, b, rel_tol=1e-12)
    return math.isclose(a, b, rel_tol=1e-9, abs_tol=max(TOLERANCE, 10.0**-places))


def sort_key(row: list[str]) -> list[tuple[float, str]]:
    return [(0, text) if (value := number(text)) is None else (round(value, 3), "") for text in row]


def number(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) else None
