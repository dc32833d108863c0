"""`narrate` and `plot` for an image, or for a memory of images."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from saccade.agent.images.eye import ImageState, seen_in
from saccade.agent.images.lattice import lattice_of
from saccade.agent.images.lesson import image_id
from saccade.agent.images.poses import Concept
from saccade.agent.images.story import image_story
from saccade.agent.story import Story
from saccade.agent.walk import walk
from saccade.errors import InputError
from saccade.explain import web
from saccade.explain.holdings import Holdings, holdings_of
from saccade.explain.images import narrative, pictures, redrawing
from saccade.explain.images.attention import attention_of
from saccade.explain.memory_narrative import memory_prose
from saccade.explain.phrases import listed, plural
from saccade.explain.pictures.picture import Picture
from saccade.explain.prose import Prose
from saccade.images.sources import Images, one_image
from saccade.images.walking import first_state, names_in
from saccade.ingest.images import ImageScene, open_image
from saccade.learned import is_learned
from saccade.memory.graph import Recording
from saccade.memory.memory import Memory
from saccade.memory.plan import plan_of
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
    state = first_state(memory)
    if image is None:
        held = holdings_of(memory)
        return {"kind": "memory"} | held.data, memory_prose(held.data), _of_memory(held)
    found = _locate(image, memory)
    views: Views = {}
    if isinstance(found, Recording):
        missing = "Its file is gone or changed, so this is the walk that the memory kept."
        key, story = found.id, {**found.details, "missing": missing}
    else:
        key, (story, views) = image_id(found), _of_image(found, state, memory)
    story["surprises"] = [surprise.story for surprise in memory.surprises(key)]
    return {"kind": "image"} | story, narrative.image_prose(story), views


def _locate(image: Images, memory: Memory) -> ImageScene | Recording:
    """The image, or what the memory kept of a learned one whose file is gone."""
    if not isinstance(image, str) or Path(image).exists() or not is_learned(image, memory):
        return one_image(image)
    recording = memory.recording(image)
    try:
        scene = open_image(recording.source)
    except InputError:
        return recording
    return replace(scene, name=recording.name) if image_id(scene) == recording.id else recording


def _of_image(scene: ImageScene, state: ImageState, memory: Memory) -> tuple[Story, Views]:
    walked = walk(state, [scene])[1]
    (seen,) = seen_in(walked)
    story = image_story(walked, seen, names_in(walked, memory))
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


def _of_memory(held: Holdings) -> Views:
    root, concepts = plan_of(held.structure).image_root, held.shapes
    assert root is not None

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

    retina = partial(pictures.lattices, {"The retina": lattice_of(root)})
    return {"shapes": gallery, "retina": retina} if concepts else {"retina": retina}
