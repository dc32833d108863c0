"""One beat's walk, told in sentences."""

from saccade.agent.story import Story
from saccade.explain.parse_tree import Data, average_case, reasons
from saccade.explain.phrases import bits, in_ms, listed, offset, percent, plural, sentence
from saccade.explain.prose import Prose, Section

MOST_REASONS = 4
MOST_CLASSES = 3
NOTABLE_BITS = 1.0
"""A beat that cost less is not given a cause."""


def beat_prose(record: str, story: Story) -> Prose:
    root, *others = story["fixations"]
    title = f"{record}: beat {story['beat']} at {story['seconds']:.3f} s, lead {story['lead']}"
    agreeing = f" from {story['leads_read']} leads" if story["leads_read"] > 1 else ""
    sighted = (
        f"Salience drew the gaze to {story['seconds']:.3f} s, where {root['indicator']} fired: "
        f"found {root['landmark']}, with confidence {percent(root['confidence'])}{agreeing}."
    )
    evidence = [_decision(decision) for decision in story.get("decisions", ())]
    return Prose(
        title,
        [
            Section("In short", [*_label(story["label"]), *_measures(story), *_cost(story)]),
            Section("The beat", [sighted, _interval(story["interval"]), *_shape(story["shape"])]),
            Section("The saccades", [_saccade(fixation) for fixation in others]),
            Section("The evidence", [*evidence, *_attention(story)]),
        ],
    )


def cause_of(story: Story) -> str:
    """The test that cost the most, in a few words."""
    shape, interval = story["shape"], story["interval"]
    if shape["match"] == "spawned":
        return f"a new shape, which spawned {shape['found']}"
    causes = [(shape["bits"], f"the sighting of {shape['found']}")]
    if interval["found_ms"] is not None:
        cause = f"an interval of {interval['found_ms']:.0f} ms"
        causes.append((interval["bits"], _instead(cause, f"{interval['expected_ms']:.0f} ms")))
    for each in story["fixations"][1:]:
        cause = f"the lack of {each['landmark']}"
        if each["present"]:
            cause = f"{each['landmark']} {offset(each['found_ms'])} {each['from']}"
            cause = _instead(cause, offset(each["expected_ms"]))
        causes.append((each["bits"], cause))
    return str(max(causes)[1])


def _instead(found: str, expected: str) -> str:
    return f"{found} where {expected} was expected"


def _interval(interval: Story) -> str:
    if interval["found_ms"] is None:
        return "No readable interval leads up to it, so its timing was not tested."
    return (
        f"Expected it {interval['expected_ms']:.0f} ± {interval['spread_ms']:.0f} ms after the "
        f"last beat; it came after {interval['found_ms']:.0f} ms ({bits(interval['bits'])})."
    )


def _shape(shape: Story) -> list[str]:
    found, cost, distance = shape["found"], bits(shape["bits"]), shape["distance"]
    at = "" if distance is None else f" at a distance of {distance:.2f}"
    if shape["expected"] == found and shape["match"] == "seen":
        return [f"Expected the usual shape, {found}, and found it{at} ({cost})."]
    outcome = {
        "seen": f"It fits {found}, seen earlier in this recording,{at}",
        "recalled": f"It fits {found}, which the memory holds,{at}",
        "spawned": f"No known shape fits, so this glimpse spawned the prototype {found}",
        "unclear": f"No shape fits, but it is too unclear to learn from; the nearest is {found}",
    }[shape["match"]]
    if shape["expected"] is None:
        return [f"No shape had been seen yet in this lead. {outcome} ({cost})."]
    miss, threshold = shape["distance_to_expected"], shape["threshold"]
    verdict = "rejected it" if miss > threshold else "found a nearer one"
    return [
        f"Expected the usual shape, {shape['expected']}, and {verdict}: the glimpse lies at a "
        f"distance of {miss:.2f}, where the threshold in a clean signal is {threshold:.2f}.",
        f"{outcome} ({cost}).",
    ]


def _saccade(fixation: Story) -> str:
    name, start = fixation["landmark"], fixation["from"]
    chance = f" (chance {percent(fixation['chance'])})" if fixation["searched"] else ""
    if fixation["present"]:
        outcome = f"found it {offset(fixation['found_ms'])}, at {fixation['seconds']:.3f} s"
    elif fixation["confidence"] > 0.5:
        outcome = "ended where the lead cannot be seen"
    else:
        outcome = f"found none, with confidence {percent(1 - fixation['confidence'])}"
    return (
        f"Expected {name} {offset(fixation['expected_ms'])} {start}{chance}. Looked "
        f"{offset(fixation['aimed_ms'])}, and {outcome} "
        f"({plural(fixation['glimpses'], 'glimpse')}, {bits(fixation['bits'])})."
    )


def claim_of(decision: Data) -> str:
    if decision["kind"] == "label":
        return f"The taught label is {decision['about']}"
    return f"{decision['about']} is {'there' if decision['log_odds'] > 0 else 'absent'}"


def _decision(decision: Data) -> str:
    average = average_case(decision["tree"])
    against = "" if average is None else f", where an average case has {average:+.1f}"
    sentences = [f"{claim_of(decision)}, at log odds {decision['log_odds']:+.1f}{against}."]
    strongest = list(reasons(decision["tree"]).items())[:MOST_REASONS]
    for side, agrees in (("For that", True), ("Against", False)):
        if parts := [
            f"{name} ({log_odds:+.1f})"
            for name, log_odds in strongest
            if ((log_odds > 0) == (decision["log_odds"] > 0 or decision["kind"] == "label"))
            == agrees
        ]:
            sentences.append(f"{side}: {listed(parts)}.")
    return sentence(*sentences)


def _attention(story: Story) -> list[str]:
    if "attention" not in story:
        return []
    waves = sorted(story["attention"]["waves"], key=lambda wave: -wave["share"])
    shares = listed([f"{wave['name']} {percent(wave['share'])}" for wave in waves])
    return [f"Attention: {shares}."]


def _label(label: Story) -> list[str]:
    if label["answer"]:
        return [f"Labelled {label['name']}, by the answer given to {label['answer']}."]
    if not label["name"]:
        return []
    odds = sorted(label["log_odds"].items(), key=lambda item: -item[1])[:MOST_CLASSES]
    votes = ", ".join(f"{name} {value:+.1f}" for name, value in odds)
    return [f"Labelled {label['name']} by the taught prototypes (log odds: {votes})."]


def _measures(story: Story) -> list[str]:
    absent = [each["landmark"] for each in story["fixations"] if not each["present"]]
    measured = in_ms(story["intervals"])
    return [f"{measured}."] * bool(measured) + [f"Not found: {listed(absent)}."] * bool(absent)


def _cost(story: Story) -> list[str]:
    cause = f", above all for {cause_of(story)}" if story["bits"] >= NOTABLE_BITS else ""
    sentences = [
        f"It cost {bits(story['bits'])} of surprise{cause}. "
        f"Its anomaly, the distance from the usual beat, is {story['anomaly']:.2f}."
    ]
    if "bits_when_learned" in story:
        sentences.append(
            "This is a walk with the memory as it is now. When the recording was learned, "
            f"the beat cost {bits(story['bits_when_learned'])}."
        )
    return sentences
