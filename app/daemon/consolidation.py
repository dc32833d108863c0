"""Tidying what was learned one recording at a time."""

from saccade.memory.graph import ESTABLISHED_AFTER, Graph, Lesson, Link
from saccade.memory.lifecycle import MERGE_CANDIDATES
from saccade.memory.memory import Memory


def consolidation(memory: Memory) -> Lesson:
    """Merges each provisional shape into the nearest established one that would fire on it.

    A commit merges only near twins, and cannot know which of two shapes will go on to recur.
    """
    shapes = memory.snapshot().shapes
    packed = shapes.repacked()
    rare = memory.indicators(key.decode() for key in packed.ids[packed.counts < ESTABLISHED_AFTER])
    links = []
    for node in (node for node in rare if node.state == "provisional"):
        near = shapes.nearest(node.vector[None], MERGE_CANDIDATES)[0]
        covering = memory.indicators(key for distance, key, limit in near if distance <= limit)
        if survivor := next((each for each in covering if each.state == "established"), None):
            links.append(Link("MERGED_INTO", node.id, survivor.id))
    merged = {link.source: {"state": "merged"} for link in links}
    return Lesson(Graph(links=links), revisions=merged)
