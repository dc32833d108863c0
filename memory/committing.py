"""Writing a lesson into the graph as it stands now, whatever snapshot the lesson came from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256

from saccade.errors import InputError
from saccade.memory import controls, firings, lifecycle, reading, receipts, recordings, rows, tables
from saccade.memory.controls import Controls
from saccade.memory.graph import Control, Firing, Graph, Lesson, Link, Recording, Trials
from saccade.memory.rows import Nodes
from saccade.memory.shapes import Shape, ShapeIndex
from saccade.memory.store import Transaction


@dataclass(frozen=True)
class Change:
    """What a snapshot needs in order to follow a commit."""

    recordings: Sequence[Recording]
    shapes: Mapping[str, Shape | None]
    restructured: bool
    counts: Mapping[str, int]
    """Of the nodes that are no shapes."""
    controls: Controls
    """Those that leave such nodes."""


def commit(tx: Transaction, lessons: Sequence[Lesson], known: ShapeIndex) -> Change | None:
    """Write one lesson, or those of several recordings. None if the memory has it all already."""
    lessons = _unlearned(tx, lessons)
    if not lessons:
        return None
    lesson, learned = _as_one(lessons), [each.recording for each in lessons if each.recording]
    clock = reading.learned(tx) + len(learned)
    stored, aliases = _named_nodes(tx, lesson)
    nodes = {node.id: rows.indicator_row(node) for node in lesson.graph.indicators} | stored
    _require_known(lesson, nodes, known)
    merged = _duplicates(lesson, stored, known)
    survivors = tables.nodes(tx, "Indicator", set(merged.values()) - set(nodes))
    stored, nodes, aliases = stored | survivors, nodes | survivors, aliases | merged
    final = {key: _resolved(key, aliases) for key in nodes}

    fired = firings.pooled(lesson.firings, final)
    nodes = _aged(nodes, stored, merged, fired, clock)
    nodes = _revised(nodes, lesson.revisions, final, clock)
    tables.insert(tx, "Indicator", [row for key, row in nodes.items() if key not in stored])
    inserted = nodes | stored
    nodes = _absorbed(tx, nodes, stored, final, clock)
    _update_nodes(tx, nodes, inserted)
    receipts.issue(tx, nodes.values())
    merges = [Link("MERGED_INTO", alias, survivor) for alias, survivor in merged.items()]
    links = _write_links(tx, [*lesson.graph.links, *merges], final, stored)

    touched = {key for key, row in nodes.items() if row != stored.get(key)}
    offered = _pooled_controls(lesson.graph.controls, final, nodes)
    shaped = {key for key in touched | {a for a, _ in offered} if nodes[key]["role"] == "shape"}
    before = controls.leaving(tx, (shaped | {a for a, _ in offered}) & set(stored))
    if not learned and not _first_teaching(tx, lesson.graph.controls):
        offered = {ends: edge for ends, edge in offered.items() if ends not in before}
    after = before | {
        ends: controls.with_trials(before[ends], edge.trials) if ends in before else edge
        for ends, edge in offered.items()
    }
    controls.rewrite(tx, before, after)

    retired: list[str] = []
    if learned:
        added = [_pooled_controls(each.graph.controls, final, nodes) for each in lessons]
        recordings.insert(tx, lessons, added, final, clock)
        retired = lifecycle.retire(tx, clock)
    elif not (touched or links or offered):
        return None

    fixed = {key for key, row in nodes.items() if row["role"] != "shape"}
    new_edges = [(link.source, link.target) for link in links] + list(set(after) - set(before))
    restructured = any(fixed.issuperset(ends) for ends in new_edges) or any(
        key not in stored or nodes[key] | {"count": stored[key]["count"]} != stored[key]
        for key in fixed
    )
    return Change(
        learned,
        _shapes(nodes, shaped, after) | dict.fromkeys(retired),
        restructured,
        {key: nodes[key]["count"] for key in fixed},
        {ends: edge for ends, edge in after.items() if ends[0] in fixed},
    )


def _unlearned(tx: Transaction, lessons: Sequence[Lesson]) -> Sequence[Lesson]:
    """The first lesson of each recording that the memory lacks."""
    first: dict[str, Lesson] = {}
    for each in lessons:
        if each.recording is None:
            return lessons
        first.setdefault(each.recording.id, each)
    return [each for key, each in first.items() if not reading.has_recording(tx, key)]


def _as_one(lessons: Sequence[Lesson]) -> Lesson:
    """All that the lessons add to the indicators. A node belongs to the first that brings it."""
    nodes = {node.id: node for each in reversed(lessons) for node in each.graph.indicators}
    graph = Graph(
        list(nodes.values()),
        [edge for each in lessons for edge in each.graph.controls],
        [link for each in lessons for link in each.graph.links],
    )
    return Lesson(
        graph,
        firings=[firing for each in lessons for firing in each.firings],
        surprises=[surprise for each in lessons for surprise in each.surprises],
        revisions={key: values for each in lessons for key, values in each.revisions.items()},
    )


def _mentioned(lesson: Lesson) -> set[str]:
    edges: list[Control | Link] = [*lesson.graph.controls, *lesson.graph.links]
    return {
        *(node.id for node in lesson.graph.indicators),
        *(end for edge in edges for end in (edge.source, edge.target)),
        *(firing.indicator for firing in lesson.firings),
        *(key for one in lesson.surprises for key in (one.expected, one.spawned) if key),
        *lesson.revisions,
    }


def _named_nodes(tx: Transaction, lesson: Lesson) -> tuple[Nodes, dict[str, str]]:
    """The stored nodes that the lesson names, and where those that are aliases lead."""
    stored: Nodes = {}
    aliases: dict[str, str] = {}
    wanted = _mentioned(lesson)
    while wanted:
        found = tables.nodes(tx, "Indicator", wanted)
        stored |= found
        merged = [key for key, row in found.items() if row["state"] == "merged"]
        aliases |= {e["source"]: e["target"] for e in tables.leaving(tx, "MERGED_INTO", merged)}
        wanted = set(aliases.values()) - set(stored)
    asked = {e.source: e.target for e in lesson.graph.links if e.kind == "MERGED_INTO"}
    return stored, asked | aliases


def _require_known(lesson: Lesson, nodes: Nodes, known: ShapeIndex) -> None:
    if unknown := _mentioned(lesson) - set(nodes):
        raise InputError(f"the memory has no indicator {min(unknown)!r}")
    widths = {node.vector.size for node in lesson.graph.indicators if node.role == "shape"}
    widths |= {f.vector.size for f in lesson.firings if nodes[f.indicator]["role"] == "shape"}
    if len((widths | {known.width or 0}) - {0}) > 1:
        raise InputError("the lesson's shapes were seen through another retina than the memory's")


def _duplicates(lesson: Lesson, stored: Nodes, known: ShapeIndex) -> dict[str, str]:
    new = {
        node.id: node
        for node in lesson.graph.indicators
        if node.role == "shape" and node.state in rows.LIVE and node.id not in stored
    }
    sightings: Counter[str] = Counter()
    for firing in lesson.firings:
        sightings[firing.indicator] += firing.count
    return lifecycle.duplicates(list(new.values()), sightings, known)


def _resolved(key: str, aliases: Mapping[str, str]) -> str:
    for _ in range(len(aliases) + 1):
        if key not in aliases:
            return key
        key = aliases[key]
    raise InputError(f"the lesson would merge {key} into itself")


def _aged(
    nodes: Nodes,
    stored: Nodes,
    merged: Mapping[str, str],
    fired: Mapping[str, Firing],
    clock: int,
) -> Nodes:
    aged = {}
    for key, row in nodes.items():
        if key in merged:
            row = row | {"state": "merged"}
        if key in fired:
            row = row | {"count": row["count"] + fired[key].count}
        appeared = key not in stored and row["state"] in rows.LIVE
        if row["role"] == "shape" and (appeared or key in fired):
            row = lifecycle.sighted(row, clock)
        aged[key] = row
    return aged


def _revised(
    nodes: Nodes, revisions: Mapping[str, Mapping[str, str]], final: Mapping[str, str], clock: int
) -> Nodes:
    nodes = dict(nodes)
    for named, values in revisions.items():
        key = named if values.get("state") == "merged" else final[named]
        row = nodes[key] | dict(values)
        if row["role"] == "shape" and row["state"] != nodes[key]["state"]:
            if row["state"] in rows.LIVE and not row["vector"]:
                raise InputError(f"the shape {key} lost its vector to a forgotten recording")
            waiting = row["state"] == "provisional"
            row["retires_at"] = clock + lifecycle.RETIRED_AFTER if waiting else 0
        nodes[key] = row
    return nodes


def _absorbed(
    tx: Transaction, nodes: Nodes, stored: Nodes, final: Mapping[str, str], clock: int
) -> Nodes:
    """A stored node that becomes an alias leaves its sightings to the survivor."""
    nodes = dict(nodes)
    for key in sorted(stored):
        if nodes[key]["state"] == "merged" != stored[key]["state"]:
            moved, heir = firings.hand_over(tx, key, final[key]), nodes[final[key]]
            nodes[key] = nodes[key] | {"count": nodes[key]["count"] - moved}
            heir = heir | {"count": heir["count"] + moved}
            nodes[final[key]] = lifecycle.sighted(heir, clock) if heir["role"] == "shape" else heir
    return nodes


def _update_nodes(tx: Transaction, nodes: Nodes, stored: Nodes) -> None:
    # A column at a time, so that a firing does not rewrite the strings that it left alone.
    for column in ("count", "retires_at", "state", "name", "label", "settings"):
        changed = [nodes[key] for key, row in stored.items() if nodes[key][column] != row[column]]
        tables.update(tx, "Indicator", changed, [column])


def _write_links(
    tx: Transaction, links: Sequence[Link], final: Mapping[str, str], stored: Nodes
) -> list[Link]:
    written = []
    for kind in rows.LINKS:
        pairs = {
            (link.source if kind == "MERGED_INTO" else final[link.source], final[link.target])
            for link in links
            if link.kind == kind
        }
        existing = tables.leaving(tx, kind, {source for source, _ in pairs if source in stored})
        pairs -= {(row["source"], row["target"]) for row in existing}
        if kind == "MERGED_INTO":
            aliases = {row["source"] for row in existing}
            pairs = {pair for pair in pairs if pair[0] not in aliases}
        new = [Link(kind, source, target) for source, target in sorted(pairs) if source != target]
        tables.insert(tx, kind, [{"source": e.source, "target": e.target} for e in new])
        written += new
    return written


def _pooled_controls(edges: Sequence[Control], final: Mapping[str, str], nodes: Nodes) -> Controls:
    pooled: Controls = {}
    for edge in edges:
        ends = final[edge.source], final[edge.target]
        if nodes[ends[0]]["role"] != "shape" or nodes[ends[0]]["state"] == "established":
            so_far = pooled.get(ends) or replace(edge, trials=Trials(*ends, 0, 0, 0, 0))
            pooled[ends] = controls.with_trials(so_far, edge.trials)
    return pooled


def _first_teaching(tx: Transaction, edges: Sequence[Control]) -> bool:
    """Trials are the only part of a teaching lesson that could count twice."""
    if not edges:
        return False
    key = sha256(rows.trials_text(edge.trials for edge in edges)).hexdigest()
    if tables.nodes(tx, "SaccadeTeaching", [key]):
        return False
    tables.insert(tx, "SaccadeTeaching", [{"id": key}])
    return True


def _shapes(nodes: Nodes, ids: Iterable[str], edges: Controls) -> dict[str, Shape | None]:
    own: dict[str, dict[str, Trials]] = defaultdict(dict)
    for source, target in sorted(edges):
        own[source][target] = edges[source, target].trials
    return {
        key: Shape(key, row["count"], row["threshold"], rows.unpacked(row["vector"]), own[key])
        if (row := nodes[key])["state"] in rows.LIVE
        else None
        for key in sorted(ids)
    }
