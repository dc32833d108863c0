"""One beat's walk, told in sentences."""

from saccade.agent.story import Story
from saccade.explain.phrases import bits, offset, percent, plural
from saccade.explain.prose import Prose, Section


def beat_prose(record: str, story: Story) -> Prose:
    root, *others = story["fixations"]
    title = f"{record}: beat {story['beat']} at {story['seconds']:.3f} s, lead {story['lead']}"
    agreeing = f" over {story['leads_read']} leads" if story["leads_read"] > 1 else ""
    sighted = (
        f"Salience drew the gaze to {story['seconds']:.3f} s, where {root['indicator']} fired: "
        f"found {root['landmark']}, with confidence {percent(root['confidence'])}{agreeing}."
    )
    return Prose(
        title,
        [
            Section("The beat", [sighted, *_interval(story["interval"]), *_shape(story["shape"])]),
            Section("The saccades", [_saccade(fixation) for fixation in others]),
            Section("The verdict", [*_label(story["label"]), _cost(story)]),
        ],
    )


def cause_of(story: Story) -> str:
    """The test that cost the most, in a few words."""
    shape, interval = story["shape"], story["interval"]
    if shape["match"] == "spawned":
        return f"a new shape, which spawned {shape['found']}"
    causes = [(shape["bits"], f"the unexpected shape {shape['found']}")]
    if interval["found_ms"] is not None:
        expected = f"an interval of {interval['found_ms']:.0f} ms where {interval['expected_ms']:.0f} ms was expected"
        causes.append((interval["bits"], expected))
    for each in story["fixations"][1:]:
        cause = f"no {each['landmark']}"
        if each["present"]:
            cause = f"{each['landmark']} {offset(each['found_ms'])} {each['from']} where {abs(each['expected_ms']):.0f} ms was expected"
        causes.append((each["bits"], cause))
    return str(max(causes)[1])


def _interval(interval: Story) -> list[str]:
    if interval["found_ms"] is None:
        return ["No readable interval leads up to it, so its timing was not tested."]
    return [
        f"Expected it {interval['expected_ms']:.0f} ± {interval['spread_ms']:.0f} ms after the last "
        f"beat; it came after {interval['found_ms']:.0f} ms ({bits(interval['bits'])})."
    ]


def _shape(shape: Story) -> list[str]:
    found, cost = shape["found"], bits(shape["bits"])
    if shape["expected"] == found and shape["match"] == "seen":
        return [
            f"Expected the usual shape, {found}, and found it at a distance of "
            f"{shape['distance']:.2f} ({cost})."
        ]
    outcome = {
        "seen": f"It fits {found}, seen earlier in this recording, at {shape['distance']:.2f}",
        "recalled": f"It fits {found}, which the memory holds, at {shape['distance']:.2f}",
        "spawned": f"No known shape fits, so this glimpse spawned the prototype {found}",
        "unclear": f"No shape fits, but it is too unclear to learn from; the nearest is {found}",
    }[shape["match"]]
    if shape["expected"] is None:
        return [f"No shape had been seen yet in this lead. {outcome} ({cost})."]
    return [
        f"Expected the usual shape, {shape['expected']}, and rejected it: the glimpse lies at a "
        f"distance of {shape['distance_to_expected']:.2f}, where the threshold in a clean signal is "
        f"{shape['threshold']:.2f}.",
        f"{outcome} ({cost}).",
    ]


def _saccade(fixation: Story) -> str:
    name, start = fixation["landmark"], fixation["from"]
    chance = f" (chance {percent(fixation['chance'])})" if fixation["searched"] else ""
    expected = f"Expected {name} {offset(fixation['expected_ms'])} {start}{chance}."
    gaze = f"The gaze went {offset(fixation['aimed_ms'])} it and, in {plural(fixation['glimpses'], 'glimpse')},"
    outcome = f"found it absent (confidence {percent(1 - fixation['confidence'])})"
    if fixation["present"]:
        outcome = f"found it {offset(fixation['found_ms'])}, at {fixation['seconds']:.3f} s"
    return f"{expected} {gaze} {outcome}: {bits(fixation['bits'])}."


def _label(label: Story) -> list[str]:
    if label["answer"]:
        return [f"Labelled {label['name']}, by the answer given to {label['answer']}."]
    if not label["name"]:
        return []
    odds = sorted(label["log_odds"].items(), key=lambda item: -item[1])[:3]
    votes = ", ".join(f"{name} {value:+.1f}" for name, value in odds)
    return [f"Labelled {label['name']} by the taught prototypes (log odds: {votes})."]


def _cost(story: Story) -> str:
    return (
        f"The beat cost {bits(story['bits'])} of surprise in all. "
        f"Its anomaly, the distance from the usual beat, is {story['anomaly']:.2f}."
    )
