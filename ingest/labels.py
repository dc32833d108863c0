"""What the name and unit of a channel say about it."""

import re
import unicodedata
from collections.abc import Iterable

MILLIVOLTS_PER = {
    "v": 1e3,
    "volt": 1e3,
    "mv": 1.0,
    "millivolt": 1.0,
    "uv": 1e-3,
    "\ufffdv": 1e-3,  # the micro sign of a file that is not UTF-8
    "microvolt": 1e-3,
    "mikrovolt": 1e-3,
    "nv": 1e-6,
    "nanovolt": 1e-6,
    "мв": 1.0,
    "мкв": 1e-3,
}
SECONDS_PER = {
    **dict.fromkeys(["s", "sec", "second", "sek", "sekunden", "seconde", "segundo"], 1.0),
    **dict.fromkeys(["ms", "msec", "milli", "millisecond", "millisekunden"], 1e-3),
    **dict.fromkeys(["us", "usec", "micro", "microsecond"], 1e-6),
    **dict.fromkeys(["ns", "nsec", "nano", "nanosecond"], 1e-9),
    **dict.fromkeys(["min", "minute"], 60.0),
    **dict.fromkeys(["h", "hour"], 3600.0),
}

_HEART = re.compile(r"\b(e[ck]g|экг|ele[ck]tro[ck]ardiogra\w*)|心電|心电")
_LEAD = re.compile(
    r"((lead|ableitung|d[eé]rivation|derivaci[oó]n|derivazione|afleiding|mod|ml|d) )?"
    r"((ml|d)?(i|ii|iii)|av[rlf]|v[xyz]|v( \d( r)?)?|(mv|mcl|ml|cm|cc|cs|d) \d|mcl"
    r"|a [is]|e s|(ll|la) (ra|la)|ra (ll|la))|lead( \w{1,2})?"
)
_LEAD_BESIDE_II = re.compile(r"c [1-6]|di")  # elsewhere scalp electrodes and a digital input
_DERIVED = re.compile(
    r"\b(resp\w*|hr|hrv|bpm|rate|rr|ibi|quality|status|off|mark\w*|event\w*|trig\w*|label\w*"
    r"|annot\w*|class|peaks?|onsets?|offsets?|phase|flags?|id)\b"
)
_OTHER_SIGNAL = re.compile(
    r"\b(breath\w*|atmung|rsp|thor\w*|abd\w*|flow|airflow|snore|co 2|s[pa]o 2|oxygen|abp|art|bp"
    r"|nibp|pap|cvp|icp|press\w*|pleth\w*|ppg|bvp|pulse?|e[emo]g|[lr]oc|eda|gsr|chin|leg|acc\w*"
    r"|gyr\w*|mag|temp|temperat\w*|batt\w*|subject|patient|age|position|light|sound|di|do)\b"
    r"|^(fp|af|f|fc|c|cp|t|p|po|o|m) ?(\d+|z)\b"  # electrodes on the scalp
)
_OTHER_UNIT = re.compile(
    r"mmhg|cmh2o|k?pa|%|bpm|1?/min|hz|k?ohm|g|mg|m/s.*|(deg(rees?|[cf])?|rad)(/.*)?|°.*|l/.*|ml(/.*)?|nu|ms|s|us"
)
_TIME = re.compile(
    r"\b(time|times|timestamps?|datetime|elapsed|zeit|zeitstempel|uhrzeit|temps|tiempo|tempo|tijd"
    r"|tid|czas|aika|время|date|datum|fecha|clock|epoch|unix)\b|^(t|ts|時間|时间)$"
)
_COUNTER = re.compile(
    r"(sample|samples|frame|row|packet|seq|sequence|n seq|nseq)( (no|nr|num|number|index|idx|id"
    r"|count|counter))?|index|idx|counter|n|no|nr|unnamed 0"
)
_BRACKETED_UNIT = re.compile(r"(.*?)[\s_]*[(\[]([^()\[\]]*)[)\]]")
_TRAILING_UNIT = re.compile(r"(.+?)(?:\s+in\s+|[\s_/,]+)([^\W\d_]+)")


def millivolts_per(unit: str) -> float | None:
    return MILLIVOLTS_PER.get(_symbol(unit).removesuffix("s"))


def seconds_per(unit: str) -> float | None:
    return SECONDS_PER.get(_symbol(unit)) or SECONDS_PER.get(_symbol(unit).removesuffix("s"))


def is_unit(text: str) -> bool:
    return bool(millivolts_per(text) or seconds_per(text) or _OTHER_UNIT.fullmatch(_symbol(text)))


def split_unit(title: str) -> tuple[str, str]:
    """The name and unit in a column title such as `ecg [uV]` or `time_ms`."""
    title = unicodedata.normalize("NFKC", title).strip()
    # In "V" or "ECG V" the V may be volts, or the chest lead of a bedside monitor.
    if re.search(r"(^|(e[ck]g|lead)[\s_])v$", title, re.IGNORECASE):
        return title, ""
    if millivolts_per(title):
        return "", title
    found = _BRACKETED_UNIT.fullmatch(title) or _TRAILING_UNIT.fullmatch(title)
    return (found[1], found[2].strip()) if found and is_unit(found[2]) else (title, "")


def is_ecg(name: str, unit: str) -> bool:
    words = _words(name)
    named = _HEART.search(words) or _LEAD.fullmatch(words)
    return bool(named) and not is_other(name, unit)


def is_lead_title(name: str) -> bool:
    """Whether a text names an ECG lead and says nothing else, such as whose it is."""
    words = _words(name)
    rest = " ".join(word for word in words.split() if not _HEART.match(word))
    return bool(words) and (not rest or rest.isdecimal() or bool(_LEAD.fullmatch(rest)))


def is_lead_beside(name: str, leads: Iterable[str]) -> bool:
    """Whether a name that can mean something else is a lead, given the leads that it comes with."""
    limbs = any(_words(lead) in ("ii", "dii") for lead in leads)
    return limbs and bool(_LEAD_BESIDE_II.fullmatch(_words(name)))


def is_other(name: str, unit: str) -> bool:
    """Whether a channel is known to be something else than an ECG."""
    words = _words(name)
    return bool(
        _DERIVED.search(words)
        or (_OTHER_SIGNAL.search(words) and not _HEART.search(words))
        or _OTHER_UNIT.fullmatch(_symbol(unit))
        or is_time(name)
        or is_counter(name)
    )


def is_time(name: str) -> bool:
    return bool(_TIME.search(_words(name)) or seconds_per(name))


def is_counter(name: str) -> bool:
    return name == "#" or bool(_COUNTER.fullmatch(_words(name)))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("μ", "u").strip()


def _symbol(unit: str) -> str:
    return _plain(unit).replace(" ", "")


def _words(name: str) -> str:
    """Lower-case words and numbers with one space between: `ECG_Lead2` is `ecg lead 2`."""
    parted = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name)
    return " ".join(re.findall(r"[^\W\d_]+|\d+", _plain(parted)))
