"""Users' queries: only a single reading statement gets through, and plain values come back."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

from saccade import migrations
from saccade.errors import QueryError

TIMEOUT_S = 60.0
"""Far more than any documented query needs, yet a runaway one ends while the user still waits."""

MAX_NESTING = 40
"""Deeper brackets can exhaust the stack of the embedded parser."""

_TOKEN = re.compile(
    r"""
      (?P<skip>\s+ | //[^\r\n]* | /\*.*?\*/)
    | (?P<text>'(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*")
    | (?P<quoted>`[^`]*`)
    | (?P<parameter>\$\w+)
    | (?P<number>[0-9]+(?:[eE][0-9]+)?)
    | (?P<word>[A-Za-z_][A-Za-z0-9_]*)
    | (?P<mark>(?!/\*)[-+*/%^=<>!~|&.,:;()\[\]{}])
    """,
    re.VERBOSE | re.DOTALL,
)
_OPENERS = ("MATCH", "OPTIONAL", "UNWIND", "WITH", "RETURN")
_FORBIDDEN = re.compile(
    "CREATE|INSERT|MERGE|SET|REMOVE|DELETE|DETACH|NODETACH|FOREACH|DROP|ALTER|CALL|LOAD|COPY"
    "|EXPORT|IMPORT|INSTALL|UNINSTALL|ATTACH|USE|BEGIN|COMMIT|ROLLBACK|CHECKPOINT|TERMINATE|SHOW",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Answer:
    columns: Sequence[str]
    rows: Iterator[list[Any]]
    """To be read once, while the memory is open."""


def reading_statement(cypher: str, parameters: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The statement without its comments, and the parameters that it uses.

    What runs is rebuilt from the tokens that were checked, so a database cannot read a comment
    differently and find another statement in it.
    """
    if re.search("[\0\ud800-\udfff]", cypher):
        raise QueryError("the query is not valid text")
    # Neo4j expands these before it parses, so one could end a string.
    if re.search(r"\\[uU]", cypher):
        raise QueryError(
            "write the character itself, or pass a parameter, in place of a \\u escape"
        )
    tokens = list(tokens_of(cypher))
    while tokens and tokens[-1][1] in (" ", ";"):
        tokens.pop()
    solid = [token for token in tokens if token[0] != "skip"]
    _require_reading(solid)
    used = {text[1:] for kind, text in solid if kind == "parameter"}
    if missing := used - set(parameters):
        raise QueryError(f"the query needs a value for ${min(missing)}")
    values = {name: _parameter(name, parameters[name]) for name in used}
    # LadybugDB gives an integer parameter the narrowest type that fits, so 100 + 100 overflows.
    whole = {f"${name}": value for name, value in values.items() if type(value) is int}
    statement, before = "", ["", ""]
    for kind, text in tokens:
        if text in whole:
            statement += f" '{whole[text]}' " if _expects_text(*before) else f" {whole[text]} "
        else:
            statement += text
        before = before if kind == "skip" else [before[1], text]
    return statement.strip(), {k: value for k, value in values.items() if f"${k}" not in whole}


def _expects_text(name: str, operator: str) -> bool:
    """Recordings have names such as 119, which `--param` would take for numbers."""
    columns = (table.columns for table in migrations.tables().values())
    return operator in (":", "=") and any(each.get(name) is str for each in columns)


def tokens_of(cypher: str) -> Iterator[tuple[str, str]]:
    """The kind and text of each token. Comments and white space are one space, of kind `skip`."""
    position = 0
    while position < len(cypher):
        token = _TOKEN.match(cypher, position)
        if not token:
            raise QueryError(f"the query cannot be read from {cypher[position:][:20]!r} on")
        yield str(token.lastgroup), " " if token.lastgroup == "skip" else token.group()
        position = token.end()


def _require_reading(tokens: Sequence[tuple[str, str]]) -> None:
    if not tokens:
        raise QueryError("the query is empty")
    texts = ["", "", *(text for _, text in tokens), ""]
    depth = 0
    for at, (kind, text) in enumerate(tokens, 2):
        is_property = texts[at - 1] == "." and at > 3 and tokens[at - 4][0] != "number"
        if kind == "word" and _FORBIDDEN.fullmatch(text) and not is_property:
            raise QueryError(f"a query may only read the graph, so {text.upper()} is not allowed")
        if text == ";":
            raise QueryError("a query is a single statement")
        if text == "(" and (texts[at - 2] == "." or texts[at - 1].startswith("`")):
            name = texts[at - 1]
            if name.startswith("`") or (name.isidentifier() and texts[at - 3] != "."):
                raise QueryError(f"a query may only call built-in functions, and {name} is not one")
        depth += (text in "([{") - (text in ")]}")
        if depth > MAX_NESTING:
            raise QueryError(f"the query nests more than {MAX_NESTING} brackets")
    if tokens[0][1].upper() not in _OPENERS:
        raise QueryError(f"a query starts with one of {', '.join(_OPENERS)}")


def _parameter(name: str, value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        # In one order, or LadybugDB swaps values between the maps of a list.
        return {str(key): _parameter(name, value[key]) for key in sorted(value, key=str)}
    if isinstance(value, list | tuple):
        return [_parameter(name, item) for item in value]
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise QueryError(f"${name} does not fit in 64 bits")
    if isinstance(value, str) and re.search("[\ud800-\udfff]", value):
        raise QueryError(f"${name} is not valid text")
    if value is None or isinstance(value, bool | int | float | str):
        return value
    raise QueryError(f"${name} is a {type(value).__name__}, not a JSON value")


def plain(value: Any) -> Any:
    """A value that `json.dumps` takes, the same from either store."""
    if isinstance(value, Decimal):
        return int(value) if value.as_tuple().exponent == 0 else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes | bytearray):
        return f"<{len(value)} bytes>"
    if isinstance(value, Mapping):
        return {str(key): plain(value[key]) for key in sorted(value, key=str)}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return value if value is None or isinstance(value, bool | int | str) else str(value)
