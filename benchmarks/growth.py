"""Learning for ever: how the starter grows, what it keeps, and how surprise fades.

python -m benchmarks.growth DATA [--seed N] [--figure FILE]
"""

import argparse
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import saccade
from benchmarks.common import MITDB_HZ, listed, paths, samples_of, scratch_memory
from benchmarks.scoring import judge_waves

STATES = "MATCH (i:Indicator {origin: 'spawned'}) RETURN i.state AS state, count(i) AS shapes"
NOISE = ("bw", "em", "ma")


def ludb_f1(ludb: Path, memory: saccade.Memory) -> float:
    records = listed(ludb, "TEST")
    waves = saccade.annotate(paths(ludb, records), each_lead=True, memory=memory).waves
    return judge_waves(ludb, waves, records).scores().loc["mean", "f1"]


def states(memory: saccade.Memory) -> dict[str, int]:
    counts = dict(saccade.query(STATES, memory=memory).values.tolist())
    return {state: counts.get(state, 0) for state in ("established", "provisional", "merged")}


def fading(result: saccade.Result) -> list[float]:
    """For each new shape, the bits of its twentieth sighting as a share of its first's."""
    bits = result.beats.groupby("indicator")["surprise_bits"].agg(list)[result.spawned]
    return [each[19] / each[0] for each in bits if len(each) >= 20]


def spawned_by_halves(record: Path) -> list[int]:
    signal = np.c_[samples_of(record, 0), samples_of(record, 1)]
    with scratch_memory() as memory:
        halves = np.array_split(signal, 2)
        return [len(saccade.learn(half, MITDB_HZ, memory=memory).spawned) for half in halves]


def grow(data: Path, seed: int) -> pd.DataFrame:
    """Learn every record in a random order. Returns the count of shapes after each."""
    records = paths(data / "mitdb", listed(data / "mitdb", "RECORDS"))
    records += paths(data / "nstdb", NOISE)
    rows, shares = {}, []
    with scratch_memory() as memory:
        before = ludb_f1(data / "ludb", memory)
        for record in np.random.default_rng(seed).permutation(records):
            with suppress(saccade.InputError):  # noise with nothing readable in it
                shares += fading(saccade.learn(record, leads=[0, 1], memory=memory))
            rows[record.name] = states(memory)
        print(f"LUDB TEST F1: {before:.2f} before, {ludb_f1(data / 'ludb', memory):.2f} after")
    print(
        f"twentieth sighting: a median of {np.median(shares):.3f} of the first's bits; "
        f"under a fifth for {100 * np.mean(np.array(shares) < 0.2):.0f}% of {len(shares)} shapes"
    )
    return pd.DataFrame(rows).T


def draw(curve: pd.DataFrame, path: Path) -> None:
    figure = Figure((6.5, 3), layout="constrained")
    axes = figure.subplots()
    for state, counts in curve.items():
        axes.step(range(len(curve) + 1), [0, *counts], where="post", label=state)
    axes.set(xlabel="half-hour recordings learned", ylabel="spawned shapes", xlim=(0, len(curve)))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--figure", type=Path)
    arguments = parser.parse_args()
    curve = grow(arguments.data, arguments.seed)
    new = curve["established"].diff().fillna(curve["established"])
    print("established by a record:", new.drop(list(NOISE)).agg(["median", "max"]).to_dict())
    print("by noise:", new[list(NOISE)].to_dict(), "\nin the end:", curve.iloc[-1].to_dict())
    mitdb = arguments.data / "mitdb"
    first, second = np.array([spawned_by_halves(mitdb / r) for r in listed(mitdb, "RECORDS")]).T
    print(f"spawned by first halves: {first.sum()}; by second halves: {second.sum()}")
    if arguments.figure:
        draw(curve, arguments.figure)


if __name__ == "__main__":
    main()
