"""What a memory knows and how it came to know it, told in sentences."""

from saccade.explain.parse_tree import Data
from saccade.explain.phrases import bits, duration, listed, offset, percent, plural, sentence
from saccade.explain.prose import Prose, Section

MOST_TOLD = 10
"""Of shapes and of recordings."""


def memory_prose(holdings: Data) -> Prose:
    where = holdings["memory"]
    return Prose(
        f"The memory at {where}" if where else "The starter memory",
        [
            Section("Overview", _overview(holdings)),
            Section("Landmarks", [landmark_sentence(each) for each in holdings["landmarks"]]),
            Section("Controls", _controls(holdings)),
            Section("Composites", [composite_sentence(each) for each in holdings["composites"]]),
            Section("Commonest shapes", [_shape(each) for each in holdings["shapes"][:MOST_TOLD]]),
            Section(
                "Latest recordings",
                [_recording(each) for each in holdings["recordings"][:MOST_TOLD]],
            ),
        ],
    )


def _overview(holdings: Data) -> list[str]:
    totals = holdings["totals"]
    if not totals["indicators"]:
        return ["It is blank: give it a pointer or annotations with `saccade teach`."]
    sentences = [
        f"It holds {plural(totals['indicators'], 'indicator')} and "
        f"{plural(totals['controls'], 'control')}.",
        f"It has learned {plural(totals['recordings'], 'recording')}, "
        f"{duration(totals['seconds'])} in all, and keeps "
        f"{plural(totals['surprises'], 'surprise')}."
        if totals["recordings"]
        else "It has learned no recording yet: all that it knows was taught.",
    ]
    if states := [f"{count:,} {state}" for state, count in totals["shapes"].items()]:
        sentences.append(f"Its shapes: {listed(states)}.")
    if answers := [f"{count:,} {name}" for name, count in holdings["answers"].items()]:
        sentences.append(f"Answers given in review: {listed(answers)}.")
    return sentences


def landmark_sentence(landmark: Data) -> str:
    return sentence(
        f"{landmark['name']} was {landmark['origin']}, and has "
        f"{plural(landmark['prototypes'], 'prototype')} and "
        f"{plural(landmark['count'], 'sighting')}.",
        "Every walk starts here." if landmark["root"] else "",
    )


def _controls(holdings: Data) -> list[str]:
    rest = holdings["totals"]["controls"] - len(holdings["controls"])
    told = [_control(each) for each in holdings["controls"]]
    return told + [f"Single shapes have {plural(rest, 'control')} of their own."] * (rest > 0)


def _control(control: Data) -> str:
    target = f"the next {control['to']}" if control["to"] == control["from"] else control["to"]
    held = control["confirmed"] / max(control["tried"], 1)
    share = "all" if held == 1 else percent(held)
    return (
        f"From {control['from']}, expect {target} {offset(control['offset_ms'])}, give or take "
        f"{control['spread_ms']:.0f} ms ({control['origin']}; held in {share} of "
        f"{plural(control['tried'], 'trial')})."
    )


def composite_sentence(composite: Data) -> str:
    name = f"{composite['name']} ({composite['origin']})"
    if composite["role"] == "structure":
        return (
            f"{name} joins {listed(composite['parts'])}, and has fired "
            f"{plural(composite['count'], 'time')}."
        )
    choice = f", to choose among {listed(composite['classes'])}" if composite["classes"] else ""
    return (
        f"{name} weighs {plural(len(composite['inputs']), 'input')} through "
        f"{plural(composite['prototypes'], 'prototype')}{choice}."
    )


def _shape(shape: Data) -> str:
    return f"{shape['indicator']}: {shape_history(shape)}"


def shape_history(shape: Data) -> str:
    seen = f", {plural(shape['recordings'], 'recording')}" if shape["recordings"] else ""
    birth = shape["spawned"]
    return sentence(
        f"{shape['state']}, {plural(shape['count'], 'sighting')}{seen}.",
        f"Spawned at {birth['seconds']:.1f} s of {birth['record']}, by a surprise of "
        f"{bits(birth['bits'])}."
        if birth
        else f"It was {shape['origin']}.",
    )


def _recording(recording: Data) -> str:
    return (
        f"{recording['name']}: {duration(recording['seconds'])}, "
        f"{plural(recording['surprises'], 'surprise')} kept, "
        f"{plural(recording['spawned'], 'shape')} spawned."
    )
