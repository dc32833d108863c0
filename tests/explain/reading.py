"""Reads the numbers back out of sentences, as a person would."""

import re

_ID = re.compile(r"\w+-[0-9a-f]{12}")
_NUMBER = re.compile(
    r"(?P<bound>over 99%|under 1%)"
    r"|(?:(?P<hours>\d+) h )?(?P<minutes>\d+) min\b"
    r"|(?<![\w.])(?P<digits>[-+]?\d+(?:,\d{3})*(?:\.(?P<decimals>\d+))?)"
    r"(?P<unit>%|(?= ± \d+ ms)(?P<spread>)| ms before| ms)?"
)
_SCALES = {None: 1, "%": 0.01, "": 0.001, " ms": 0.001, " ms before": -0.001}
ROUNDED_TWICE = 1.11
"""Sentences are made from data that was itself rounded, one place finer."""


def numbers_in(text):
    """Each number with its precision: times in seconds, and percentages as shares."""
    for found in _NUMBER.finditer(_ID.sub("", text)):
        if found["bound"]:
            yield (0.9975 if "over" in found["bound"] else 0.0025), 0.0025
        elif found["minutes"]:
            yield 3600 * int(found["hours"] or 0) + 60 * int(found["minutes"]), 30
        else:
            scale = _SCALES[found["unit"]]
            precision = abs(scale) * 0.5 / 10 ** len(found["decimals"] or "")
            yield scale * float(found["digits"].replace(",", "")), precision


def check(sentences, expected):
    """The sentences hold these numbers in this order, and no other."""
    text = " ".join(sentences)
    said = list(numbers_in(text))
    assert len(said) == len(expected), (text, expected)
    for (number, precision), value in zip(said, expected, strict=True):
        assert abs(number - value) <= ROUNDED_TWICE * precision, (text, number, value)


def sections_of(narrative):
    return {section.heading: section.sentences for section in narrative.prose.told}
