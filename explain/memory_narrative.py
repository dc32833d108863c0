"""What a memory knows and how it came to know it, told in sentences."""

from saccade.explain.parse_tree import Data
from saccade.explain.phrases import bits, duration, listed, offset, percent, plural, sentence, shift
from saccade.explain.prose import Prose, Section

MOST_TOLD = 10
"""Of shapes and of recordings."""
_FRAMES = {
    "pixels": ("pixels", 1, ""),
    "sizes": ("sizes", 2, ""),
    "pose": ("quarter sizes", 2, " as it is turned"),
}
"""The unit of each, its digits, and what its directions go by."""


def memory_prose(holdings: Data) -> Prose:
    where = holdings["memory"]
    return Prose(
        f"The memory at {where}" if where else "The starter memory",
        [
            Section("Overview", _overview(holdings)),
            Section("Landmarks", [landmark_sentence(each) for each in holdings["landmarks"]]),
            Section("Controls", _controls(holdings)),
            Section("Composites", [composite_sentence(each) for each in holdings["composites"]]),
            Section("Commonest shapes", _shapes(holdings)),
            Section(
                f"Latest {_scene(holdings)}s",
                [_recording(each) for each in holdings["recordings"][:MOST_TOLD]],
            ),
        ],
    )


def _scene(holdings: Data) -> str:
    return "image" if "retina" in holdings else "recording"


def _overview(holdings: Data) -> list[str]:
    totals = holdings["totals"]
    if not totals["indicators"]:
        return ["It is blank: give it a pointer or annotations with `saccade teach`."]
    length = f", {duration(totals['seconds'])} in all" if totals["seconds"] else ""
    sentences = [
        f"It holds {plural(totals['indicators'], 'indicator')} and "
        f"{plural(totals['controls'], 'control')}.",
        f"It has learned {plural(totals['recordings'], _scene(holdings))}{length}, and keeps "
        f"{plural(totals['surprises'], 'surprise')}."
        if totals["recordings"]
        else f"It has learned no {_scene(holdings)} yet: all that it knows was taught.",
    ]
    if retina := holdings.get("retina"):
        lattice = "learned" if retina["learned"] else "uniform"
        sentences.append(f"Its retina has {len(retina['cells'])} cells, on a {lattice} lattice.")
    if states := [f"{count:,} {state}" for state, count in totals["shapes"].items()]:
        sentences.append(f"Its shapes: {listed(states)}.")
    if answers := [f"{count:,} {name}" for name, count in holdings["answers"].items()]:
        sentences.append(f"Answers given in review: {listed(answers)}.")
    return sentences


def landmark_sentence(landmark: Data) -> str:
    sought = "Every walk starts here." if landmark["root"] else ""
    if "size" in landmark:
        zoom = "with" if landmark["zooms"] else "without"
        sought = f"It is about {landmark['size']:.0f} pixels across, and is sought {zoom} zoom."
    return sentence(
        f"{landmark['name']} was {landmark['origin']}, and has "
        f"{plural(landmark['prototypes'], 'prototype')} and "
        f"{plural(landmark['count'], 'sighting')}.",
        sought,
    )


def _controls(holdings: Data) -> list[str]:
    rest = holdings["totals"]["controls"] - len(holdings["controls"])
    told = [_control(each) for each in holdings["controls"]]
    return told + [f"Single shapes have {plural(rest, 'control')} of their own."] * (rest > 0)


def _control(control: Data) -> str:
    target, again = control["to"], control["to"] == control["from"]
    if "frame" in control:
        target = f"another {target}" if again else target
        unit, digits, turned = _FRAMES[control["frame"]]
        aim = shift(control["offset"], unit, digits) + turned
        spread = f"{control['spread']:.{digits}f}"
    else:
        target = f"the next {target}" if again else target
        aim, spread = offset(control["offset_ms"]), f"{control['spread_ms']:.0f} ms"
    held = control["confirmed"] / max(control["tried"], 1)
    share = "all" if held == 1 else percent(held)
    return (
        f"From {control['from']}, expect {target} {aim}, give or take {spread} "
        f"({control['origin']}; held in {share} of "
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
    inputs = plural(len(composite["inputs"]), "input") if composite["inputs"] else "the glimpse"
    return f"{name} weighs {inputs} through {plural(composite['prototypes'], 'prototype')}{choice}."


def _shapes(holdings: Data) -> list[str]:
    """A beat's shape bears the name of the root, whereas a concept has its own."""
    scene = _scene(holdings)
    return [
        f"{shape['name' if scene == 'image' else 'indicator']}: {shape_history(shape, scene)}"
        for shape in holdings["shapes"][:MOST_TOLD]
    ]


def shape_history(shape: Data, scene: str = "recording") -> str:
    seen = f", {plural(shape['recordings'], scene)}" if shape["recordings"] else ""
    birth = shape["spawned"]
    when = f"at {birth['seconds']:.1f} s of" if birth and scene == "recording" else "in"
    return sentence(
        f"{shape['state']}, {plural(shape['count'], 'sighting')}{seen}.",
        f"Spawned {when} {birth['record']}, by a surprise of {bits(birth['bits'])}."
        if birth
        else f"It was {shape['origin']}.",
    )


def _recording(recording: Data) -> str:
    length = f"{duration(recording['seconds'])}, " if recording["seconds"] else ""
    return (
        f"{recording['name']}: {length}"
        f"{plural(recording['surprises'], 'surprise')} kept, "
        f"{plural(recording['spawned'], 'shape')} spawned."
    )
