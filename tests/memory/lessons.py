"""Synthetic lessons with the proportions of real ones."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from saccade.memory.graph import (
    Control,
    Firing,
    Graph,
    Indicator,
    Lesson,
    Link,
    Recording,
    Surprise,
    Trials,
)

WIDTH = 32
OFFSETS_MS = {
    "QRS_peak": 0,
    "QRS_on": -40,
    "QRS_off": 50,
    "P_on": -190,
    "P_peak": -140,
    "P_off": -100,
    "T_on": 160,
    "T_peak": 250,
    "T_off": 320,
}


def vector(seed, width=WIDTH):
    """Far from that of any other seed."""
    return np.random.default_rng(seed).normal(size=width).astype(np.float32)


def nudged(seed, distance):
    moved = vector(seed)
    moved[0] += distance
    return moved


def control(source, target, tried, offset_ms=100, origin="spawned"):
    sums = tried * offset_ms, tried * (offset_ms**2 + 25)
    return Control(Trials(source, target, tried, tried, *sums), origin, 1.5)


def family(name, **values):
    origin = "discovered" if values.get("source") else "taught"
    return Indicator(name, name, "family", origin, "landmark", **values)


def voter(name, seed=0, **values):
    arrays = {"vector": vector(seed, 60), "weights": vector(seed + 1, 400)}
    return Indicator(name, name, "prototype", "taught", "voter", **arrays, **values)


def shape(name, glimpse, source):
    return Indicator(
        name,
        name,
        "prototype",
        "spawned",
        "shape",
        state="provisional",
        source=source,
        threshold=1.0,
        vector=glimpse,
    )


def teaching(voters=2):
    families = [family(name, count=10, settings={"rate_hz": 250}) for name in OFFSETS_MS]
    members = {f"{name}-{n}": name for name in OFFSETS_MS for n in range(voters)}
    composite = Indicator("QRSuT", "QRSuT", "composite", "taught", "structure")
    return Lesson(
        Graph(
            [*families, composite, *(voter(key, n) for n, key in enumerate(members))],
            [control("QRS_peak", to, 10, ms, "taught") for to, ms in OFFSETS_MS.items() if ms],
            [
                *(Link("VARIANT_OF", key, name) for key, name in members.items()),
                *(Link("PART_OF", part, "QRSuT") for part in ("QRS_peak", "T_peak")),
            ],
        )
    )


def beat_table(*shapes):
    pq.write_table(pa.table({"indicator": shapes}), sink := pa.BufferOutputStream())
    return sink.getvalue().to_pybytes()


def answer(name, shape, label="V"):
    """A labelled question about a beat of this shape in this recording."""
    about = {"source": f"rec-{name}", "subject": f"subject-{name}", "label": label}
    node = Indicator(f"ask-{name}", "ask", "composite", "taught", "question", **about)
    return Lesson(Graph([node], links=[Link("PART_OF", shape, node.id)]))


def merger(alias, survivor):
    links = [Link("MERGED_INTO", alias, survivor)]
    return Lesson(Graph(links=links), revisions={alias: {"state": "merged"}})


def recording(name, beats=b"PAR1\0\xff"):
    return Recording(
        f"rec-{name}", name, f"subject-{name}", 10.0, f"{name}.hea", {"fs": 360}, beats
    )


def lesson(name, new=None, seen=None, surprises=0, beats=b"PAR1\0\xff", story=""):
    """`new` maps a shape's id to its vector and sightings, `seen` a known one's to the same."""
    new, fired = new or {}, {**(new or {}), **(seen or {})}
    taken = recording(name, beats)
    total = sum(count for _, count in fired.values()) or 1
    spawned = [*new, *[""] * surprises]
    return Lesson(
        Graph(
            [shape(key, glimpse, taken.id) for key, (glimpse, _) in new.items()],
            [
                *(control("QRS_peak", to, total, ms + 2) for to, ms in OFFSETS_MS.items() if ms),
                *(
                    control(key, to, count, ms + len(name))
                    for key, (_, count) in fired.items()
                    for to, ms in OFFSETS_MS.items()
                ),
            ],
            [Link("VARIANT_OF", key, "QRS_peak") for key in new],
        ),
        taken,
        [
            *(Firing(key, total) for key in OFFSETS_MS),
            *(Firing(key, count, glimpse) for key, (glimpse, count) in fired.items()),
        ],
        [
            Surprise(f"{name}-s{n}", 3.0 + n, n / 2, "II", "QRS_peak", key, {"told": story or name})
            for n, key in enumerate(spawned)
        ],
    )


def history():
    """Three recordings that between them establish, merge and leave a provisional shape."""
    return [
        teaching(),
        lesson("a", {"normal": (vector(1), 9), "odd": (vector(2), 1)}, surprises=2),
        lesson("b", {"twin": (nudged(1, 0.5), 3), "wide": (vector(3), 5)}, surprises=1),
        lesson("c", seen={"normal": (nudged(1, -0.25), 6), "wide": (nudged(3, 0.5), 2)}),
    ]
