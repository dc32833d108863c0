"""The walk of one image: a section for each thing, and the hypotheses that fell."""

from saccade.agent.story import Story
from saccade.explain.event_narrative import cost, matching, saccades, sighting
from saccade.explain.phrases import listed, plural, sentence
from saccade.explain.prose import Prose, Section

RIVALS_TOLD = 3


def image_prose(story: Story) -> Prose:
    objects, fixations = story["objects"], story["fixations"]
    summary = (
        f"The image is {story['width']} by {story['height']} pixels. "
        f"{plural(len(fixations), 'fixation')} and their microsaccades took "
        f"{plural(story['glimpses'], 'glimpse')}, and found {plural(len(objects), 'object')}."
    )
    notes = (
        [f"They redraw the image with an IoU of {story['iou']:.2f}."] if story.get("iou") else []
    )
    notes += [story["missing"]] if story.get("missing") else []
    groups = {each["group"]: each["composite"] for each in objects if each["composite"]}
    wholes = [
        f"Objects {listed([str(o['object']) for o in objects if o['group'] == group])} make {name}."
        for group, name in groups.items()
    ]
    return Prose(
        f"The image {story['file']}",
        [
            Section("In short", [summary, *notes, *wholes]),
            *(Section(_heading(each), _object(each)) for each in objects),
            Section("Where the gaze went", _walk(fixations)),
            Section("When it was learned", [*map(_surprise, story.get("surprises", ()))]),
        ],
    )


def _at(place: Story) -> str:
    return f"{place['x']:.0f}, {place['y']:.0f}"


def _heading(story: Story) -> str:
    return f"Object {story['object']}: {story['label'] or 'unclear'}"


def _object(story: Story) -> list[str]:
    pose = f"It is {story['size']:.0f} pixels across"
    if story["rotation"] is not None:
        pose += (
            f", turned by {story['rotation']:z.0f}°, sheared by {story['shear']:z.2f} and "
            f"stretched by {story['stretch']:.2f}"
        )
    costs = [cost(story)] if story["label"] else []
    return [sighting(story), *matching(story), f"{pose}.", *saccades(story), *costs]


def _walk(fixations: list[Story]) -> list[str]:
    tested = [(number, f) for number, f in enumerate(fixations, 1) if f["hypotheses"]]
    told = [
        sentence(f"Fixation {number}, at {_at(fixation)}:", _hypotheses(fixation["hypotheses"]))
        for number, fixation in tested
    ]
    idle = [str(number) for number, each in enumerate(fixations, 1) if not each["hypotheses"]]
    if told and idle:
        told.append(f"No taught kind was worth a second look at fixation {listed(idle)}.")
    return told


def _hypotheses(hypotheses: list[Story]) -> str:
    told = [
        f"{each['label']} {_centring(each)} and scored {each['score']:.1f}"
        + ("" if each["object"] is None else f", and stands as object {each['object']}")
        for each in hypotheses[:RIVALS_TOLD]
    ]
    more = len(hypotheses) - len(told)
    return "; ".join(told + [f"{more} more scored less"] * bool(more)) + "."


def _centring(each: Story) -> str:
    looks = len(each["microsaccades"])
    if not looks:
        return f"challenged the best at {_at(each)}"
    return f"was centred at {_at(each)} in {plural(looks, 'glimpse')}"


def _surprise(told: Story) -> str:
    return f"{_heading(told)}. {cost(told)}"
