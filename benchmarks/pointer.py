"""What grows from one pointer in a blank memory: on ECG, on gait, and where there is nothing.

python -m benchmarks.pointer DATA [--pointers N]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import saccade
from benchmarks.common import listed, samples_of, scratch_memory
from benchmarks.scoring import judge_waves, partners, true_waves

CONTROLS = """MATCH (a:Indicator)-[c:CONTROL]->(b:Indicator)
WHERE c.origin = 'discovered' AND b.kind = 'family' AND a.id <> b.id
RETURN b.id AS id, c.offset_ms AS offset_ms, c.spread_ms AS spread_ms, c.tried AS tried,
       c.confirmed AS confirmed, c.information_bits AS bits, a.kind AS source"""
NESTED = """MATCH (a:Indicator {kind: 'composite'})-[:PART_OF]->(b:Indicator {kind: 'composite'})
RETURN DISTINCT b.name AS name"""
EXPECTED_MS = {"P_peak": -130, "T_peak": 240}
GAIT_HZ = 204.8


def grow(ludb: Path, pointer: int, memory: saccade.Memory) -> pd.DataFrame:
    """Point at one R peak, learn ten healthy records, and name the two waves by their offsets."""
    records = [ludb / name for name in listed(ludb, "HEALTHY")[:10]]
    rate_hz, marks = true_waves(record := records[pointer % 10])
    peaks = marks["i"]["QRS_peak"]
    at = peaks[(pointer + pointer // 10) % len(peaks)] / rate_hz
    saccade.teach(record, at=at, name="QRS_peak", leads="i", memory=memory)
    saccade.learn(records, leads="i", memory=memory)
    controls = saccade.query(CONTROLS, memory=memory)
    direct = controls[controls["source"] == "family"].set_index("id")["offset_ms"]
    names = {(direct - ms).abs().idxmin(): name for name, ms in EXPECTED_MS.items()}
    saccade.label(names, memory=memory)
    return controls.assign(name=controls["id"].map(names))


def examine(ludb: Path, memory: saccade.Memory) -> dict[str, float]:
    """On the other ten healthy records."""
    records = listed(ludb, "HEALTHY")[10:]
    waves = saccade.annotate([ludb / name for name in records], leads="i", memory=memory).waves
    scores = judge_waves(ludb, waves, records, ["i"]).scores()
    figures = {f"{name} F1": scores.loc[name, "f1"] for name in ("QRS_peak", *EXPECTED_MS)}
    roots = waves[waves["landmark"] == "QRS_peak"]
    for name, ms in EXPECTED_MS.items():
        constant = roots.assign(landmark=name, sample=roots["sample"] + ms // 2)
        spread = judge_waves(ludb, constant, records, ["i"]).scores().loc[name, "sd_ms"]
        figures[f"{name} spread, ms"] = scores.loc[name, "sd_ms"]
        figures[f"{name} spread of a constant offset, ms"] = spread
    absent = [blanked_p_is_absent(ludb / name, memory) for name in records]
    return figures | {"blanked P absent, %": 100 * np.mean(absent)}


def blanked_p_is_absent(record: Path, memory: saccade.Memory) -> bool:
    rate_hz, marks = true_waves(record)
    samples = samples_of(record, "i")
    start, stop = (int(marks["i"][name][2]) for name in ("P_on", "P_off"))
    samples[start:stop] = np.linspace(samples[start], samples[stop], stop - start)
    waves = saccade.annotate(samples, rate_hz, memory=memory).waves
    claims = waves[waves["landmark"] == "P_peak"]["sample"]
    return not claims.between(start - 0.1 * rate_hz, stop + 0.1 * rate_hz).any()


def strides(gait: Path, pointer: int, memory: saccade.Memory) -> dict[str, float]:
    """Recall and precision of the left foot's stride starts, within 50 ms."""
    sensors = pd.read_csv(gait / "imu_sample.csv", header=[0, 1], index_col=0)
    signal = sensors["left_sensor", "gyr_y"].to_numpy()
    borders = pd.read_csv(gait / "stride_borders_sample.csv").query("foot == 'left'")
    starts, reach = borders["start"].to_numpy(), 0.05 * GAIT_HZ
    at = starts[pointer % len(starts)] / GAIT_HZ
    saccade.teach(signal, GAIT_HZ, at=at, name="stride", memory=memory)
    found = saccade.learn(signal, GAIT_HZ, memory=memory).beats["sample"].to_numpy()
    labelled = (found[:, None] >= starts - reach) & (found[:, None] < borders["end"].values - reach)
    found = found[labelled.any(axis=1)]
    hits = np.count_nonzero(partners(starts, found, reach) >= 0)
    return {"stride recall": 100 * hits / len(starts), "stride precision": 100 * hits / len(found)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pointers", type=int, default=10)
    arguments = parser.parse_args()
    rows = []
    for pointer in range(arguments.pointers):
        with scratch_memory(blank=True) as memory:
            controls = grow(arguments.data / "ludb", pointer, memory)
            named = controls.dropna(subset="name").drop_duplicates("name")
            row = dict(zip(named["name"] + " offset, ms", named["offset_ms"], strict=True))
            row["families"] = controls["id"].nunique()
            row["composites of composites"] = len(saccade.query(NESTED, memory=memory))
            row |= examine(arguments.data / "ludb", memory)
        with scratch_memory(blank=True) as memory:
            rows.append(row | strides(arguments.data / "gait", 3 * pointer, memory))
    print(pd.DataFrame(rows).agg(["median", "min", "max"]).T.round(1))


if __name__ == "__main__":
    main()
