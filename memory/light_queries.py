"""Which queries LadybugDB can be trusted to interrupt.

It looks at its clock only between two batches of rows. So it cannot stop while it plans a query,
or while it builds one large value, such as `range(1, 1000000000)`. A light query is too short to
take long to plan, and has no means of making a value larger than those that it is given.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from saccade.memory.cypher import tokens_of

MOST_CHARACTERS = 4000
"""Of the statement and its parameters together."""
MOST_TOKENS = 200
MOST_OF_EACH = {"WITH": 2, "UNWIND": 1, "(": 12, "-": 10, "*": 4, "/": 4, "OR": 6, "AND": 6}
"""Planning grows exponentially with the number of joins, and of expressions that WITH reuses."""
_BEFORE_A_BRACKET = {
    *("MATCH", "WHERE", "RETURN", "AND", "OR", "NOT"),
    *("COUNT", "SUM", "MIN", "MAX", "AVG", "ROUND", "ABS", "LABEL", "LABELS"),
}
_NEVER = {"+", "^", "%", "~", "|", "&", "CASE", "XOR", "UNION", "EXISTS"}


def is_light(cypher: str, parameters: Mapping[str, Any]) -> bool:
    """Whether the query is short and builds no values. In doubt, it is not light."""
    if len(cypher) + len(repr(parameters)) > MOST_CHARACTERS:
        return False
    texts = [text.upper() for kind, text in tokens_of(cypher) if kind != "skip"]
    uses = Counter(texts)
    if len(texts) > MOST_TOKENS or _NEVER & set(uses):
        return False
    if any(uses[text] > most for text, most in MOST_OF_EACH.items()):
        return False
    in_square_brackets = False
    for earlier, before, text in zip(["", "", *texts], ["", *texts], texts, strict=False):
        calls_function = text == "(" and before.isidentifier() and before not in _BEFORE_A_BRACKET
        builds_list = text == "[" and before not in ("-", "IN")
        builds_map = text == "{" and (earlier not in (":", "(") or before == "COUNT")
        follows_paths = text == "*" and in_square_brackets
        if calls_function or builds_list or builds_map or follows_paths:
            return False
        in_square_brackets = text == "[" or (in_square_brackets and text != "]")
    return True
