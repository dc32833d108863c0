"""The walk of one image, and a memory of images, told in sentences."""

from saccade.agent.story import Story
from saccade.explain.phrases import bits, listed, percent, plural, sentence
from saccade.explain.prose import Prose, Section

RIVALS_TOLD = 3
_FRAMES = {"pixels": "pixels", "sizes": "of its sizes", "pose": "quarter sizes in its own pose"}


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
            Section("In short", [summary, *notes]),
            Section("What was found", [_object(each) for each in objects]),
            Section("Arrangements", [*map(_control, story["controls"]), *wholes]),
            Section("Where the gaze went", _walk(fixations)),
            Section("When it was learned", [*map(_surprise, story.get("surprises", ()))]),
        ],
    )


def memory_prose(data: Story) -> Prose:
    retina, totals = data["retina"], data["totals"]
    summary = [
        f"The memory has learned {plural(totals['recordings'], 'image')} and holds "
        f"{plural(totals['surprises'], 'surprise')}.",
        f"Its retina has {len(retina['cells'])} cells, on a "
        f"{'learned' if retina['learned'] else 'uniform'} lattice.",
    ]
    kinds = [
        f"{each['name']} was taught from {plural(each['count'], 'example')} about "
        f"{each['size']:.0f} pixels across, and is sought "
        f"{'with' if each['zooms'] else 'without'} zoom."
        for each in data["kinds"]
    ]
    concepts = [
        f"{each['name']} has been seen {plural(each['count'], 'time')}, and is {each['state']}."
        for each in data["concepts"]
    ]
    controls = [
        f"From {each['from']}, a shift of {each['offset'][0]:z.1f}, {each['offset'][1]:z.1f} "
        f"{_FRAMES[each['frame']]} finds {each['to']}. It held {each['confirmed']:,} times in "
        f"{each['tried']:,}, and saves {bits(each['information_bits'])}."
        for each in data["controls"]
    ]
    sections = {"In short": summary, "Taught": kinds, "Concepts": concepts, "Controls": controls}
    return Prose("A memory of images", [Section(*section) for section in sections.items()])


def _at(place: Story) -> str:
    return f"{place['x']:.0f}, {place['y']:.0f}"


def _object(each: Story) -> str:
    start = f"Object {each['object']}, at {_at(each)} and {each['size']:.0f} pixels across,"
    if each["match"] == "unclear":
        return f"{start} is unclear: it fits no concept, and is too cut off or odd to spawn one."
    fit = f"at a distance of {each['distance']:.2f} (threshold {each['threshold']:.2f})"
    cost = f"Its chance was {percent(each['chance'])}: {bits(each['surprise_bits'])} of surprise."
    if each["match"] == "taught":
        verdict = f"is {each['label']}, with a confidence of {percent(each['confidence'])}."
        return sentence(start, verdict, f"The prototype {each['indicator']} fired {fit}.", cost)
    new = each["match"] == "spawned"
    verdict = f"fits no known concept, and spawns {each['label']}." if new else ""
    pose = (
        f"It is turned by {each['rotation']:z.0f}°, sheared by {each['shear']:z.2f} and stretched "
        f"by {each['stretch']:.2f}."
    )
    return sentence(start, verdict or f"is {each['label']}, {fit}.", pose, cost)


def _control(test: Story) -> str:
    start = (
        f"From {test['source']} (object {test['from']}), a control expects {test['expected']} "
        f"with a chance of {percent(test['chance'])}:"
    )
    if test["found"] is None:
        return f"{start} it is absent, which costs {bits(test['bits'])}."
    found = f"object {test['found']} is {test['error']:.1f} pixels from there"
    return f"{start} {found}, which costs {bits(test['bits'])}."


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
    return _object(told) if "object" in told else _control(told)
