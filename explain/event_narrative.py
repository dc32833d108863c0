"""One event's walk in sentences, whether it is a beat of a signal or a thing in an image."""

from saccade.agent.story import Story
from saccade.explain.phrases import bits, offset, percent, plural, sentence, shift

NOTABLE_BITS = 1.0
"""An event that cost less is not given a cause."""


def sighting(story: Story) -> str:
    root = story["fixations"][0]
    drawn = f"Salience drew the gaze to {_place(root)}"
    if root["confidence"] is None:
        return f"{drawn}, and found {root['landmark']}."
    agreeing = f" from {story['leads_read']} leads" if story.get("leads_read", 1) > 1 else ""
    return (
        f"{drawn}, where {root['indicator']} fired: found {root['landmark']}, "
        f"with confidence {percent(root['confidence'])}{agreeing}."
    )


def matching(story: Story) -> list[str]:
    """Which shape was expected, and which it had."""
    shape, scene = story["shape"], "recording" if "lead" in story else "walk"
    found, cost, distance = _shape_name(story), bits(shape["bits"]), shape["distance"]
    at = "" if distance is None else f" at a distance of {distance:.2f}"
    if shape["expected"] == found and shape["match"] == "seen":
        return [f"Expected the usual shape, {found}, and found it{at} ({cost})."]
    nearest = f"; the nearest is {found}" if found else ""
    outcome = {
        "seen": f"It fits {found}, seen earlier in this {scene},{at}",
        "recalled": f"It fits {found}, which the memory holds,{at}",
        "taught": f"It fits what was taught{at}, where the threshold is {shape['threshold']:.2f}",
        "spawned": f"No known shape fits, so this glimpse spawned the prototype {found}",
        "unclear": f"No shape fits, but it is too unclear to learn from{nearest}",
    }[shape["match"]]
    if shape["expected"] is None:
        first = "No shape had been seen yet in this lead." if "lead" in story else ""
        return [sentence(first, f"{outcome} ({cost}).")]
    miss, threshold = shape["distance_to_expected"], shape["threshold"]
    verdict = "rejected it" if miss > threshold else "found a nearer one"
    return [
        f"Expected the usual shape, {shape['expected']}, and {verdict}: the glimpse lies at a "
        f"distance of {miss:.2f}, where the threshold in a clean signal is {threshold:.2f}.",
        f"{outcome} ({cost}).",
    ]


def saccades(story: Story) -> list[str]:
    return [_saccade(fixation) for fixation in story["fixations"][1:]]


def cost(story: Story) -> str:
    cause = f", above all for {cause_of(story)}" if story["bits"] >= NOTABLE_BITS else ""
    return f"It cost {bits(story['bits'])} of surprise{cause}."


def cause_of(story: Story) -> str:
    """The test that cost the most, in a few words."""
    shape, interval = story["shape"], story.get("interval")
    if shape["match"] == "spawned":
        return f"a new shape, which spawned {shape['found']}"
    causes = [(shape["bits"], f"the sighting of {_shape_name(story)}")]
    if interval and interval["found_ms"] is not None:
        cause = f"an interval of {interval['found_ms']:.0f} ms"
        causes.append((interval["bits"], _instead(cause, f"{interval['expected_ms']:.0f} ms")))
    for each in story["fixations"][1:]:
        cause = f"the lack of {each['landmark']}"
        if each["present"]:
            cause = f"{each['landmark']} {_offset(each, 'found', each['from'])}"
            cause = _instead(cause, _offset(each, "expected"))
        causes.append((each["bits"], cause))
    return str(max(causes)[1])


def _shape_name(story: Story) -> str | None:
    """A beat's label is its class, whereas a thing's is the name of its shape."""
    name: str | None = None if "lead" in story else story["label"]
    return name or story["shape"]["found"]


def _instead(found: str, expected: str) -> str:
    return f"{found} where {expected} was expected"


def _saccade(fixation: Story) -> str:
    chance = f" (chance {percent(fixation['chance'])})" if fixation["searched"] else ""
    if fixation["present"]:
        outcome = f"found it {_offset(fixation, 'found')}, at {_place(fixation)}"
    elif "confidence" not in fixation:
        outcome = "found none"
    elif fixation["confidence"] > 0.5:
        outcome = "ended where the lead cannot be seen"
    else:
        outcome = f"found none, with confidence {percent(1 - fixation['confidence'])}"
    aimed = _offset(fixation, "aimed") if "aimed_ms" in fixation else "there"
    glimpses = f"{plural(fixation['glimpses'], 'glimpse')}, " if "glimpses" in fixation else ""
    return (
        f"Expected {fixation['landmark']} {_offset(fixation, 'expected', fixation['from'])}"
        f"{chance}. Looked {aimed}, and {outcome} ({glimpses}{bits(fixation['bits'])})."
    )


def _place(fixation: Story) -> str:
    if "seconds" in fixation:
        return f"{fixation['seconds']:.3f} s"
    return f"{fixation['x']:.0f}, {fixation['y']:.0f}"


def _offset(fixation: Story, which: str, origin: str = "") -> str:
    if f"{which}_ms" in fixation:
        return sentence(offset(fixation[f"{which}_ms"]), origin)
    return sentence(shift(fixation[f"{which}_px"]), origin and f"from {origin}")
