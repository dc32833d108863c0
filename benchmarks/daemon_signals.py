"""Any number of distinct two-lead recordings, made from MIT-BIH and its noise."""

import os
from pathlib import Path

import numpy as np

from saccade.ingest import open_scene
from tests.daemon.served import RATE_HZ

GAIN = 1000


def database(name: str) -> Path:
    return Path(os.environ["SACCADE_DATA"], name)


def records() -> list[Path]:
    return sorted(database("mitdb").glob("*.hea"))


def read(record: Path) -> np.ndarray:
    return np.concatenate([np.stack(chunk, axis=1) for chunk in open_scene(record).chunks()])


def varied(number: int, seconds: float = 1800) -> dict[str, bytes]:
    """The files of a record with its own heart rate, axis, gain and noise; the header first."""
    random, sources = np.random.default_rng(number), records()
    signal = read(sources[number % len(sources)])
    noise = read(database("nstdb") / random.choice(["bw", "em", "ma"]))
    rate_hz, angle = round(RATE_HZ * random.uniform(0.85, 1.2)), random.uniform(-1, 1)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    rows = np.arange(round(seconds * rate_hz))
    signal = signal.take(rows + random.integers(len(signal)), axis=0, mode="wrap") @ turn
    noise = noise.take(rows + random.integers(len(noise)), axis=0, mode="wrap")
    mixed = (signal + noise * random.uniform(0, 0.15) / noise.std()) * random.uniform(0.5, 1.5)
    name = f"v{number:05}"
    lines = [f"{name} 2 {rate_hz} {len(rows)}"]
    samples = np.rint(mixed * GAIN).astype("<i2")
    for lead, column in zip(("II", "V1"), samples.T, strict=True):
        checksum = (int(column.sum()) + 2**15) % 2**16 - 2**15
        lines.append(f"{name}.dat 16 {GAIN}/mV 16 0 {column[0]} {checksum} 0 {lead}")
    return {f"{name}.hea": "\n".join([*lines, ""]).encode(), f"{name}.dat": samples.tobytes()}


def put(files: dict[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).write_bytes(content)
