"""`narrate` and `plot` for an image, or for a memory of images."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from saccade.agent.images.lattice import lattice_of
from saccade.agent.images.lesson import image_id
from saccade.agent.images.poses import Concept
from saccade.agent.images.story import story_of
from saccade.agent.images.walk import State, walk
from saccade.agent.story import Story
from saccade.errors import InputError
from saccade.explain import web
from saccade.explain.images import holdings, narrative, pictures, redrawing
from saccade.explain.images.attention import attention_of
from saccade.explain.phrases import listed, plural
from saccade.explain.pictures.picture import Picture
from saccade.explain.prose import Prose
from saccade.images.sources import Images, one_image
from saccade.images.walking import names_in
from saccade.ingest.images import ImageScene, open_image
from saccade.memory.graph import Recording
from saccade.memory.memory import Memory
from saccade.narrating import Narrative

Views = Mapping[str, Callable[[], Picture]]
"""By name, the default first."""
MOST_ATTENDED = 8


def narrate(image: Images | None, at: float | None, memory: Memory) -> Narrative:
    data, prose, views = _look(image, at, memory)

    def report() -> str:
        drawn = {name: draw() for name, draw in views.items()}
        return web.document("image.html", prose=prose, pictures=drawn)

    return Narrative(data, prose, report)


def plot(image: Images | None, view: str | None, at: float | None, memory: Memory) -> Picture:
    data, _, views = _look(image, at, memory)
    if not views:
        raise InputError(data["missing"])
    if (view := view or next(iter(views))) not in views:
        raise InputError(f"there is no view {view!r} here; there is {listed(list(views))}")
    return views[view]()


def _look(image: Images | None, at: float | None, memory: Memory) -> tuple[Story, Prose, Views]:
    if at is not None:
        raise InputError("--at picks a beat, and does not apply to images")
    state = State.first(memory.snapshot())
    if not state.plan.image_root:
        raise InputError("the memory is blank: give it images with `teach` or `learn`")
    if image is None:
        data = holdings.holdings_of(state, names_in(state, (), memory), memory)
        views = _of_memory(state, memory)
        return {"kind": "image memory"} | data, narrative.memory_prose(data), views
    found = _locate(image, memory)
    if isinstance(found, Recording):
        missing = "Its file is gone or changed, so this is the walk that the memory kept."
        key, story, views = found.id, {**found.details, "missing": missing}, {}
    else:
        key, (story, views) = image_id(found), _of_image(found, state, memory)
    story["surprises"] = [surprise.story for surprise in memory.surprises(key)]
    return {"kind": "image"} | story, narrative.image_prose(story), views


def _locate(image: Images, memory: Memory) -> ImageScene | Recording:
    """The image, or what the memory kept of a learned one whose file is gone."""
    if not isinstance(image, str) or Path(image).exists():
        return one_image(image)
    cypher = "MATCH (r:Recording) WHERE r.name = $name OR r.id = $name RETURN r.id LIMIT 1"
    if not list(memory.query(cypher, {"name": image}).rows):
        return one_image(image)
    recording = memory.recording(image)
    try:
        scene = open_image(recording.source)
    except InputError:
        return recording
    return replace(scene, name=recording.name) if image_id(scene) == recording.id else recording


def _of_image(scene: ImageScene, state: State, memory: Memory) -> tuple[Story, Views]:
    state, (seen,) = walk(state, [scene])
    story = story_of(seen, state.plan, names_in(state, [seen], memory))
    views = {"scan-path": partial(pictures.scan_path, scene.ink, story)}
    taught = [
        pair for pair in zip(seen.things, story["objects"], strict=True) if pair[0].hypothesis
    ]
    for number, (thing, told) in enumerate(taught):
        shares = attention_of(thing, seen, state.plan)
        told["attention"] = {
            "blank": round(shares.blank, 3),
            "cells": shares.cells.round(2).tolist(),
            "log_odds": shares.evidence.astype(float).round(3).tolist(),
            "misfit": shares.misfit.astype(float).round(3).tolist(),
        }
        if number < MOST_ATTENDED:
            name = f"attention-{told['object']}" if number else "attention"
            views[name] = partial(pictures.attention, scene.ink, story, told, shares)
    if any(thing.concept for thing in seen.things):
        story["iou"] = round(redrawing.overlap_with_ink(seen), 3)
        cover = redrawing.redrawn(seen)
        views["reconstruction"] = partial(pictures.reconstruction, scene.ink, story, cover)
    return story, views


def _of_memory(state: State, memory: Memory) -> Views:
    assert state.plan.image_root is not None
    concepts = holdings.commonest_concepts(state, memory)

    def gallery() -> Picture:
        return pictures.gallery(
            [
                (
                    node.name,
                    plural(node.count, "sighting"),
                    redrawing.portrait(Concept(node.vector)),
                )
                for node in concepts
            ]
        )

    retina = partial(pictures.lattices, {"The retina": lattice_of(state.plan.image_root)})
    return {"shapes": gallery, "retina": retina} if concepts else {"retina": retina}
