"""What a memory of images holds, as plain data."""

from saccade.agent.images.arrangements import routes_of
from saccade.agent.images.lattice import Lattice
from saccade.agent.images.story import Names
from saccade.agent.images.walk import State
from saccade.agent.story import Story
from saccade.explain.holdings import MOST_SHAPES
from saccade.memory.graph import Indicator
from saccade.memory.memory import Memory


def commonest_concepts(state: State, memory: Memory) -> list[Indicator]:
    ids = sorted(state.shapes, key=lambda key: -state.counts[key])
    return memory.indicators(ids[:MOST_SHAPES])


def holdings_of(state: State, names: Names, memory: Memory) -> Story:
    assert state.plan.image_root is not None
    status, cells = memory.status(), state.plan.image_root.settings["lattice"]
    return {
        "totals": {key: status[key] for key in ("recordings", "surprises")},
        "retina": {"cells": cells, "learned": cells != Lattice.uniform().settings},
        "kinds": [
            {"indicator": family.id, "name": family.name}
            | {"count": family.settings["examples"]}
            | {key: family.settings[key] for key in ("size", "zooms")}
            for family in sorted((step.family for step in state.plan.rivals), key=lambda f: f.name)
        ],
        "concepts": [
            {"indicator": node.id, "name": node.name, "count": node.count, "state": node.state}
            for node in commonest_concepts(state, memory)
        ],
        "controls": [
            {"from": names[edge.source], "to": names[edge.target]}
            | {key: edge.settings[key] for key in ("makes", "frame", "offset", "spread")}
            | {"tried": edge.trials.tried, "confirmed": edge.trials.confirmed}
            | {"information_bits": edge.information_bits}
            for edge in routes_of(state.structure)
        ],
    }
