import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs" / "queries.md"


def documented_queries() -> dict[str, str]:
    """Each question of the manual, with its Cypher."""
    return dict(re.findall(r"^### ([^\n]+)\n.*?```cypher\n(.*?)```", PAGE.read_text(), re.M | re.S))
