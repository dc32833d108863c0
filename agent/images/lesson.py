"""What the walk of one image taught. To the memory, an image is a recording that takes no time."""

from collections import Counter
from dataclasses import replace

import numpy as np

from saccade.agent.images.teaching import new_root
from saccade.agent.images.things import family_id
from saccade.agent.images.walk import Seen, State
from saccade.agent.lesson import SURPRISING_BITS, spawned_shape
from saccade.agent.story import Story
from saccade.ingest.images import ImageScene
from saccade.memory.graph import (
    Firing,
    Graph,
    Lesson,
    Link,
    Recording,
    Surprise,
    Trials,
    content_id,
)


def image_id(scene: ImageScene) -> str:
    return content_id("image", scene.size, scene.ink)


def lesson_of(state: State, seen: Seen, story: Story, subject: str = "") -> Lesson:
    """It brings every node that it mentions, since the image that spawned one may be forgotten."""
    scene, key = seen.scene, image_id(seen.scene)
    recording = Recording(key, scene.name, subject or key, 0, scene.source, story, b"")
    root = state.plan.image_root or new_root()
    shapes = [
        spawned_shape(kind, kind, key, state.shapes[kind].threshold, state.shapes[kind].vector)
        for kind in dict.fromkeys(thing.kind for thing in seen.things if thing.concept)
    ]
    links = [Link("VARIANT_OF", shape.id, root.id) for shape in shapes]
    arranged = _arranged(state, seen, key)
    families = {node.id for node in arranged.indicators}
    links += [
        Link("VARIANT_OF", s.id, family_id(s.id)) for s in shapes if family_id(s.id) in families
    ]

    fired = [thing.kind for thing in seen.things if thing.match == "taught"]
    fired += [family_id(t.kind) for t in seen.things if family_id(t.kind) in families]
    fired += [test.control.settings["makes"] for test in seen.tests if test.found]
    firings = [Firing(indicator, count) for indicator, count in Counter(fired).items()]
    for shape in shapes:
        glimpses = [thing.glimpse for thing in seen.things if thing.kind == shape.id]
        firings.append(Firing(shape.id, len(glimpses), np.mean(glimpses, axis=0)))
    graph = Graph([root, *shapes], links=links).joined(arranged)
    return Lesson(graph, recording, firings, _surprises(seen, story, key, root.id))


def _arranged(state: State, seen: Seen, source: str) -> Graph:
    """The controls that were tested, with this image's trials, and the nodes that they need."""
    tried = Counter((test.control.source, test.control.target) for test in seen.tests)
    held = Counter((test.control.source, test.control.target) for test in seen.tests if test.found)
    by_ends = {(test.control.source, test.control.target): test.control for test in seen.tests}
    controls = [
        replace(control, trials=Trials(*ends, tried[ends], held[ends], 0, 0))
        for ends, control in by_ends.items()
    ]
    wholes = {control.settings["makes"] for control in controls}
    needed = wholes.union(*by_ends)
    nodes = [replace(n, source=source) for n in state.structure.indicators if n.id in needed]
    links = [link for link in state.structure.links if link.target in wholes]
    return Graph(nodes, controls, links)


def _surprises(seen: Seen, story: Story, key: str, root: str) -> list[Surprise]:
    """Each new shape, and each part that was badly missed or misplaced."""
    events = [
        (thing.bits, root, thing.kind if thing.match == "spawned" else "", told)
        for thing, told in zip(seen.things, story["objects"], strict=True)
        if thing.match == "spawned" or thing.bits >= SURPRISING_BITS
    ] + [
        (test.bits, test.control.target, "", told)
        for test, told in zip(seen.tests, story["controls"], strict=True)
        if test.bits >= SURPRISING_BITS or (not test.found and test.chance > 0.9)
    ]
    return [
        Surprise(content_id("surprise", key, number), round(bits, 3), 0, "", expected, new, told)
        for number, (bits, expected, new, told) in enumerate(events)
    ]
