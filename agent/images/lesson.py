"""An image's part of a walk, as a lesson. To the memory, it is a recording that takes no time."""

from dataclasses import replace
from functools import partial

import numpy as np

from saccade.agent.images.eye import ImageWalk
from saccade.agent.images.sighting import Seen
from saccade.agent.images.story import Names, image_story, story_of
from saccade.agent.images.teaching import new_root
from saccade.agent.images.things import family_id
from saccade.agent.lesson import Notebook
from saccade.ingest.images import ImageScene
from saccade.memory.graph import Graph, Lesson, Link, Recording, content_id


def image_id(scene: ImageScene) -> str:
    return content_id("image", scene.size, scene.ink)


def lesson_of(walked: ImageWalk, seen: Seen, names: Names, subject: str = "") -> Lesson:
    scene, key, story = seen.scene, image_id(seen.scene), image_story(walked, seen, names)
    recording = Recording(key, scene.name, subject or key, 0, scene.source, story, b"")
    notebook = Notebook(walked.state, partial(story_of, seen=seen, names=names))
    notebook.note(walked, np.array(seen.events, np.int64))
    return notebook.lesson(recording, _mentioned(walked, seen, key))


def _mentioned(walked: ImageWalk, seen: Seen, source: str) -> Graph:
    """What many images discovered together is brought by each one that shows it."""
    plan, structure = walked.state.plan, walked.state.snapshot.structure
    controls = [plan.joints[route] for route in sorted({test.route for test in seen.tests})]
    wholes = {control.settings["makes"] for control in controls}
    shapes = {family_id(thing.kind): thing.kind for thing in seen.things if thing.concept}
    needed = wholes.union(shapes, *((control.source, control.target) for control in controls))
    nodes = [replace(node, source=source) for node in structure.indicators if node.id in needed]
    links = [link for link in structure.links if link.target in wholes] if wholes else []
    links += [Link("VARIANT_OF", shapes[node.id], node.id) for node in nodes if node.id in shapes]
    return Graph([plan.image_root or new_root(), *nodes], controls, links)
