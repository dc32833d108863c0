"""Whether attention is faithful, and how large and quick the report of a day is.

python -m benchmarks.explanations faithfulness [--split TRAIN]
python -m benchmarks.explanations report
"""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd

import saccade
from saccade.agent.arrays import Doubles, Flags, runs_of
from saccade.case import Case
from saccade.explain.attention import heat
from saccade.explain.evidence import decisions_of
from saccade.ingest import Scene, open_scene
from saccade.sources import Choice
from tests.explain.browser import chromium, settle

SHARE = 0.1
DRAWS = 3
OPENINGS = 5
SAME_BEAT_S = 0.15
WAVES = ("P_peak", "T_peak")


def samples_of(scene: Scene) -> Doubles:
    return np.concatenate([np.stack(chunk, axis=1) for chunk in scene.chunks()], dtype=np.float64)


def attention(signal: Doubles, rate_hz: float, memory: saccade.Memory) -> Doubles:
    """By sample: the sum of the beats' cell maps, as `narrate --at` gives them."""
    case = Case.of(signal, Choice(rate_hz), "", memory)
    seconds, total = np.arange(len(signal)) / rate_hz, np.zeros(len(signal))
    for beat in case.replay.beats((0, seconds[-1])):
        ticks, moved = heat(decisions_of(beat))
        total += np.interp(seconds, ticks / case.plan.rate_hz, moved / moved.sum(), 0, 0)
    return total


def most_attended(shares: Doubles) -> Flags:
    chosen = np.zeros(len(shares), np.bool_)
    chosen[np.argsort(-shares, kind="stable")[: round(SHARE * len(shares))]] = True
    return chosen


def scattered(chosen: Flags, random: np.random.Generator) -> Flags:
    """Stretches of the same lengths at random places. Lone samples would be harmless to blank."""
    lengths = random.permutation(np.diff(runs_of(chosen)).ravel())
    free_before = np.sort(random.choice((~chosen).sum() + 1, len(lengths), replace=False))
    moved = np.zeros(len(chosen), np.bool_)
    for stop, length in zip(free_before + np.cumsum(lengths), lengths, strict=True):
        moved[stop - length : stop] = True
    return moved


def blanked(signal: Doubles, chosen: Flags) -> Doubles:
    """Each stretch becomes a straight line between its ends, so that no step is added."""
    kept, samples = np.flatnonzero(~chosen), np.arange(len(chosen))
    return np.stack([np.interp(samples, kept, lead[kept]) for lead in signal.T], axis=1)


def decided(signal: Doubles, rate_hz: float, memory: saccade.Memory) -> pd.DataFrame:
    """For each beat: its time, its label, and whether each searched wave is there."""
    try:
        result = saccade.annotate(signal, rate_hz, memory=memory)
    except saccade.InputError:  # no beat is left
        return pd.DataFrame({"seconds": [np.inf], "label": ""} | dict.fromkeys(WAVES, False))
    beats, waves = result.beats, result.waves
    found = {name: beats.beat.isin(waves.beat[waves.landmark == name]) for name in WAVES}
    return beats[["seconds", "label"]].assign(**found)


def changes(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """For each beat, which of its decisions differ. A lost beat loses them all."""
    apart = np.abs(before.seconds.to_numpy()[:, None] - after.seconds.to_numpy())
    lost, twins = apart.min(axis=1) > SAME_BEAT_S, after.iloc[apart.argmin(axis=1)]
    differ = {n: lost | (before[n].to_numpy() != twins[n].to_numpy()) for n in (*WAVES, "label")}
    changed = pd.DataFrame({"QRS_peak": lost} | differ)
    return changed.assign(any=changed.any(axis=1))


def trials(
    signal: Doubles, rate_hz: float, memory: saccade.Memory, random: np.random.Generator
) -> Iterator[pd.DataFrame]:
    before = decided(signal, rate_hz, memory)
    if np.isinf(before.seconds[0]):
        return
    top = most_attended(attention(signal, rate_hz, memory))
    for name, chosen in [
        ("attended", top),
        *(("random", scattered(top, random)) for _ in range(DRAWS)),
    ]:
        after = decided(blanked(signal, chosen), rate_hz, memory)
        yield changes(before, after).assign(blanked=name)


def faithfulness(records: list[Path], memory: saccade.Memory, each_lead: bool) -> pd.DataFrame:
    """The share of beats whose decisions change, and the ratio of attended to random."""
    random, changed = np.random.default_rng(0), []
    for path in records:
        scene = open_scene(str(path))
        samples = samples_of(scene)
        for signal in samples.T[:, :, None] if each_lead else [samples]:
            changed += trials(signal, scene.leads[0].rate_hz, memory, random)
    shares = pd.concat(changed).groupby("blanked").mean()
    shares.loc["ratio"] = shares.loc["attended"] / shares.loc["random"]
    return shares


def joined(records: list[Path], header: Path) -> None:
    """Writes the two-lead records of MIT-BIH end to end."""
    count = 0
    with header.with_suffix(".dat").open("wb") as file:
        for path in records:
            samples = samples_of(open_scene(str(path)))
            file.write(np.rint(200 * samples).astype("<i2").tobytes())
            count += len(samples)
    leads = [f"{header.stem}.dat 16 200/mV 16 0 0 0 0 {name}" for name in ("MLII", "V1")]
    header.write_text("\n".join([f"{header.stem} 2 360 {count} 08:00:00", *leads, ""]))


def opening_seconds(report: Path) -> float:
    """In a new browser, until every figure on the first screen has been drawn."""
    with chromium() as browser:
        page = browser.new_page()
        began = perf_counter()
        page.goto(report.as_uri())
        page.wait_for_selector("figure[data-drawn]")
        settle(page)
        return perf_counter() - began


def report_of_a_day(data: Path, folder: Path, memory: saccade.Memory) -> None:
    joined(sorted((data / "mitdb").glob("*.hea")), folder / "day.hea")
    began = perf_counter()
    story = saccade.narrate(folder / "day.hea", memory=memory)
    told = perf_counter()
    (report := folder / "day.html").write_text(story.html(), encoding="utf-8")
    print(f"Text: {len(str(story).splitlines())} lines, in {told - began:.1f} s")
    print(f"Report: {report.stat().st_size / 1e6:.1f} MB, in {perf_counter() - told:.1f} s more")
    print(f"Opens in {median(opening_seconds(report) for _ in range(OPENINGS)):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["faithfulness", "report"])
    parser.add_argument("--split", default="TEST", help="The list of LUDB records")
    options, data = parser.parse_args(), Path(os.environ["SACCADE_DATA"])
    with TemporaryDirectory() as folder, saccade.Memory(f"{folder}/memory") as memory:
        if options.measure == "report":
            report_of_a_day(data, Path(folder), memory)
            return
        names = (data / "ludb" / options.split).read_text().split()
        for title, each_lead in (("Each lead alone", True), ("Twelve leads together", False)):
            shares = faithfulness([data / "ludb" / name for name in names], memory, each_lead)
            print(f"{title}\n{shares.round(3)}\n")


if __name__ == "__main__":
    main()
