"""Any number of distinct recordings, made from MIT-BIH, its noise records and LUDB."""

import os
from functools import cache
from pathlib import Path

import numpy as np

from saccade.ingest import open_scene
from tests.daemon.served import RATE_HZ, samples_of

GAIN = 1000


def database(name: str) -> Path:
    return Path(os.environ["SACCADE_DATA"], name)


@cache
def records() -> list[Path]:
    return sorted(database("mitdb").glob("*.hea"))


def varied(number: int, seconds: float = 1800) -> dict[str, bytes]:
    """The files of a record with its own heart rate, axis, gain and noise; the header first."""
    random, sources = np.random.default_rng(number), records()
    signal = samples_of(sources[number % len(sources)])
    noise = samples_of(database("nstdb") / random.choice(["bw", "em", "ma"]))
    rate_hz, angle = round(RATE_HZ * random.uniform(0.85, 1.2)), random.uniform(-1, 1)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]], "f4")
    signal, noise = (
        np.resize(np.roll(each, random.integers(len(each)), axis=0), (round(seconds * rate_hz), 2))
        for each in (signal @ turn, noise)
    )
    mixed = (signal + noise * random.uniform(0, 0.15) / noise.std()) * random.uniform(0.5, 1.5)
    return _record(f"v{number:05}", mixed, rate_hz, ["II", "V1"])


def short_ecg(number: int) -> dict[str, bytes]:
    """Ten seconds of twelve leads, as a hospital keeps them."""
    random, sources = np.random.default_rng(number), sorted(database("ludb").glob("*.hea"))
    signal = samples_of(source := sources[number % len(sources)])
    signal = signal / signal.std(axis=0) / 5 + random.normal(0, 0.005, signal.shape)
    leads = [lead.name for lead in open_scene(source).leads]
    return _record(f"s{number:05}", signal, round(500 * random.uniform(0.9, 1.1)), leads)


def _record(name: str, signal: np.ndarray, rate_hz: int, leads: list[str]) -> dict[str, bytes]:
    lines = [f"{name} {len(leads)} {rate_hz} {len(signal)}"]
    samples = np.rint(signal * GAIN).astype("<i2")
    for lead, column in zip(leads, samples.T, strict=True):
        checksum = (int(column.sum()) + 2**15) % 2**16 - 2**15
        lines.append(f"{name}.dat 16 {GAIN}/mV 16 0 {column[0]} {checksum} 0 {lead}")
    return {f"{name}.hea": "\n".join([*lines, ""]).encode(), f"{name}.dat": samples.tobytes()}


def put(files: dict[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).write_bytes(content)
