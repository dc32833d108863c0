"""What indicators are called. One that was never named goes by its id."""

from collections.abc import Iterable

from saccade.agent.characteristic import composite_name
from saccade.agent.images.things import family_id
from saccade.memory.graph import Graph
from saccade.memory.memory import Memory


def names_of(structure: Graph, memory: Memory, shapes: Iterable[str] = ()) -> dict[str, str]:
    """A concept's family goes by the name of its shape, and an unnamed composite by its parts'."""
    names = {node.id: node.name for node in structure.indicators if node.role != "voter"}
    suffix = family_id("")
    keys = {*shapes, *(key.removesuffix(suffix) for key in names if key.endswith(suffix))}
    own = {node.id: node.name for node in memory.indicators(keys)} if keys else {}
    names |= own | {family_id(key): own.get(key, key) for key in keys}
    return names | {
        node.id: composite_name([names[part] for part in node.settings["landmarks"]])
        for node in structure.indicators
        if node.role == "structure" and node.name == node.id
    }
