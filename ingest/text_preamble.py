"""What devices write above the samples: rate, unit, lead and start. Nothing else is kept."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from saccade.errors import InputError
from saccade.ingest.labels import (
    is_ecg,
    is_lead_title,
    is_other,
    is_unit,
    millivolts_per,
    seconds_per,
    split_unit,
)
from saccade.ingest.text_cells import PADDING, clock_time

_PERSONAL = re.compile(
    r"\W*((first|last|full|sur|vor|nach)\W?)?(name|nom|nombre|nome|naam|namn|navn|nimi|patient\w*"
    r"|paciente|paziente|subject|participant|имя|名前|氏名|姓名)\b(?!_)"
    r"|.*(birth|\bdob\b|\bborn\b|gebur|geboor|naissance|nacimiento|nasci|рожден|生年|出生)",
    re.IGNORECASE,
)
_VALUE = r"(?P<value>\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)"
_RATE_KEY = (
    r"\b(?:sampl\w*[ _-]?(?:rate|freq\w*)|fs|srate|sfreq|abtast\w+|messfrequenz|sample\w*frequentie"
    r"|\w*[ée]chantillonnage|muestreo|campionamento|amostragem|дискретизации)(?:_k?hz)?\b"
)
_RATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_RATE_KEY}(?:\W*(?:in )?(?:k?hz|sps)?\W*?){_VALUE}\s*(?:khz)?",
        rf"^\W*(?:rate|frequen\w+|sampled at)(?:\W+?){_VALUE}\s*(?:k?hz)",
        # Apple Watch spells the unit out, under a key in the owner's language.
        rf"^[^,;\t\d]+(?:[,;\t]\W*?){_VALUE}\s*(?:hertz|hercios|герц|ヘルツ|赫兹)\W*$",
        rf"{_VALUE}\s*(?:samples?(?:/| per )s)",
    )
]
_FILTER = re.compile(r"filt|notch|pass\b|mains|cut-?off", re.IGNORECASE)
_INTERVALS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:^\W*|sampl\w*[ _])(?:interval|period)\W+?{_VALUE}\s*(?P<unit>[^\W\d]+)",
        rf"{_VALUE}\s*(?P<unit>[^\W\d]+)/sample",
    )
]
_START = re.compile(
    r"(?:record|start|begin|aufzeichn|aufnahme|enregistr|grabaci|registr|opname)\D*"
    r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?)",
    re.IGNORECASE,
)
_PAIR = re.compile(r"\W*(\w[^,;:=\t]*)[,;:=\t]+([^,;:=\t]+)([,;\t].*)?")
_LEAD_KEY = re.compile(r"lead|ableitung|d[ée]riva|afleiding|channel|kanal", re.IGNORECASE)
_UNIT_KEY = re.compile(r"\b(uni[td]|einheit|eenheid|enhe[td])", re.IGNORECASE)
UNTYPED_SENSORS = ("RAW", "CUSTOM")


@dataclass(frozen=True)
class Preamble:
    rate_hz: float | None = None
    start: datetime | None = None
    unit: str = ""
    lead: str = ""
    titles: Sequence[str | None] = ()
    """The columns, where the preamble lists them. None for one that holds no signal."""


def is_personal(line: str) -> bool:
    return bool(_PERSONAL.match(line))


def read_preamble(lines: Sequence[str]) -> Preamble:
    for line in lines:
        if re.match(r'#\s*\{.*"sampling rate"', line):
            try:
                return _opensignals(line)
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                raise InputError("the OpenSignals header is damaged; export it again") from error
    lines = [line for line in lines if not is_personal(line)]
    pairs = [(found[1], found[2].strip(PADDING)) for found in map(_PAIR.fullmatch, lines) if found]
    rates = set(filter(None, map(_rate_hz, lines)))
    if len(rates) > 1:
        stated = " and ".join(f"{rate:g}" for rate in sorted(rates))
        raise InputError(f"states several sampling rates, {stated} Hz; delete the wrong line")
    leads = (value for key, value in pairs if _LEAD_KEY.match(key) and is_lead_title(value))
    return Preamble(
        rate_hz=rates.pop() if rates else None,
        start=next((clock_time(found[1]) for found in map(_START.search, lines) if found), None),
        unit=next(filter(None, map(stated_unit, lines)), ""),
        lead=next(leads, ""),
    )


def stated_unit(line: str) -> str:
    """The voltage in a line such as `Unit,µV`, which must not be a row of titles such as `t,mV`."""
    found = _PAIR.fullmatch(line)
    if not found or not millivolts_per(unit := found[2].strip(PADDING)):
        return ""
    if any(map(is_unit, re.split(r"[,;\t]", found[3] or ""))):
        return ""  # a row with a unit for each column
    key = found[1].strip(PADDING)
    title = is_unit(key) or is_ecg(key, "") or is_other(*split_unit(key))
    # Apple Watch writes microvolts under a key in the owner's language.
    return unit if _UNIT_KEY.search(key) or (unit == "µV" and not title) else ""


def rate_of(interval_s: float) -> float | None:
    """Intervals are printed to six digits: 0.00277778 s stands for 360 Hz."""
    return float(f"{1 / interval_s:.6g}") if interval_s else None


def _rate_hz(line: str) -> float | None:
    for pattern in _RATES[: 1 if _FILTER.search(line) else None]:
        if found := pattern.search(line):
            kilo = "khz" in found[0].lower()
            if not kilo and re.match(r"\d[.,\s']\d{3}\b", line[found.start("value") :]):
                return None  # 1.000 may be a thousand; the user is asked for the rate
            return float(found["value"].replace(",", ".")) * (1000 if kilo else 1)
    for pattern in _INTERVALS:
        if (found := pattern.search(line)) and (unit_s := seconds_per(found["unit"])):
            return rate_of(float(found["value"].replace(",", ".")) * unit_s)
    return None


def _opensignals(line: str) -> Preamble:
    devices = list(json.JSONDecoder().raw_decode(line[line.index("{") :])[0].values())
    titles: list[str | None] = []
    for device in devices:
        sensors = device["sensor"]
        digital, analog = device["column"][: -len(sensors)], device["column"][-len(sensors) :]
        titles += [title if title == "nSeq" else None for title in digital]
        for title, sensor in zip(analog, sensors, strict=True):
            name = title if sensor.upper().startswith(UNTYPED_SENSORS) else sensor
            converted = device.get("convertedValues") and sensor.upper().startswith("ECG")
            titles.append(f"{name} (mV)" if converted else name)
    first = devices[0]
    start = clock_time(f"{first.get('date')} {first.get('time')}")
    return Preamble(float(first["sampling rate"]), start, titles=titles)
