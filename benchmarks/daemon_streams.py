"""Live streams through a real daemon: their agreement with the file, and how many it can hold.

python -m benchmarks.daemon_streams agreement [--records DS2]
python -m benchmarks.daemon_streams load [--streams N] [--seconds S] [--message S]
"""

import argparse
import asyncio
import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
from websockets.asyncio.client import connect

import saccade
from benchmarks.common import listed
from benchmarks.daemon_signals import database, records
from benchmarks.scoring import SAME_S, beat_scores, judge_beats, partners
from tests.daemon.served import RATE_HZ, Served, samples_of


def streamed(daemon: Served, name: str, samples: np.ndarray, size: int) -> pd.DataFrame:
    stream = daemon.post("/streams", fs=RATE_HZ, unit="mV", name=name, learn=False)["id"]
    messages = (samples[at : at + size].tobytes() for at in range(0, len(samples), size))
    beats = []
    with daemon.socket(stream) as socket:
        for message in (*messages, "end"):
            socket.send(message)
            heard = json.loads(socket.recv())
            beats += [
                b | {"delay_s": heard["samples"] / RATE_HZ - b["seconds"]} for b in heard["beats"]
            ]
    return pd.DataFrame(beats)


def agreement(daemon: Served, options: argparse.Namespace) -> None:
    names, files, lives = listed(database("mitdb"), options.records), [], []
    for name in names:
        samples = samples_of(database("mitdb") / name)[:, 0].copy()
        file = saccade.annotate(samples, RATE_HZ, unit="mV", name=name, memory=daemon.home).beats
        live = streamed(daemon, name, samples, round(options.message * RATE_HZ))
        partner = partners(live["seconds"].to_numpy(), file["seconds"].to_numpy(), SAME_S)
        files.append(file.join(live.reindex(partner).reset_index(drop=True).add_prefix("live_")))
        lives.append(live)
    file, live = pd.concat(files), pd.concat(lives)
    found = file["live_sample"].notna()
    shares = found.groupby(file["record"]).mean()
    both = file[found]
    print(
        f"of {len(file):,} beats: {found.mean():.3%}; least {shares.min():.2%} ({shares.idxmin()})"
    )
    print(f"only in the stream: {len(live) - found.sum()}")
    print(f"delay: median {live['delay_s'].median():.2f} s, most {live['delay_s'].max():.2f} s")
    print(f"the same label: {(both['label'] == both['live_label']).mean():.2%}")
    for column in ("pr_ms", "qrs_ms", "qt_ms"):
        print(f"{column} differs by {(both[column] - both[f'live_{column}']).abs().mean():.1f}")
    sides = {"file": file[live.columns.drop("delay_s")], "stream": live}
    scores = {k: beat_scores(judge_beats(database("mitdb"), v, names)) for k, v in sides.items()}
    print(pd.DataFrame(scores).round(2))


def load(daemon: Served, options: argparse.Namespace) -> None:
    size, count = round(options.message * RATE_HZ), round(options.seconds / options.message)
    signals = [samples_of(record)[:, 0].copy() for record in records()]
    streamed(daemon, "warm-up", signals[0][: 30 * RATE_HZ], size)
    streams = [daemon.post("/streams", fs=RATE_HZ, unit="mV")["id"] for _ in range(options.streams)]
    lags, delays = np.zeros((options.streams, count)), []

    async def device(number: int, began: float) -> None:
        samples = np.roll(signals[number % len(signals)], -number * 5 * RATE_HZ)[: size * count]
        address = daemon.socket_url(streams[number])
        async with connect(address, additional_headers=daemon.headers, proxy=None) as socket:
            for index, part in enumerate(np.split(samples.copy(), count)):
                due = began + (index + 1) * size / RATE_HZ
                await asyncio.sleep(due - time.monotonic())
                await socket.send(part.tobytes())
                beats, now = json.loads(await socket.recv())["beats"], time.monotonic()
                lags[number, index] = now - due
                delays.extend(now - began - beat["seconds"] for beat in beats)

    async def ward() -> None:
        starts = time.monotonic() + 3 + np.random.default_rng(0).random(options.streams)
        await asyncio.gather(*(device(*each) for each in enumerate(starts)))

    process = psutil.Process(daemon.process.pid)
    before = sum(process.cpu_times()[:2])
    asyncio.run(ward())
    share = (sum(process.cpu_times()[:2]) - before) / options.seconds
    print(f"{options.streams} streams, {len(delays):,} beats, {share:.0%} of a core,", end=" ")
    print(f"{process.memory_info().rss / 1e6:.0f} MB")
    ms = 1000 * np.percentile(lags, [50, 99, 100])
    print("answers: median {:.0f} ms, p99 {:.0f} ms, slowest {:.0f} ms".format(*ms))
    print(f"slowest of the last messages: {1000 * lags[:, -4:].max():.0f} ms")
    print(f"from a beat to its answer, by the clock: at most {max(delays):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=["agreement", "load"])
    parser.add_argument("--records", default="DS2", help="a list in the MIT-BIH folder")
    parser.add_argument("--streams", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--message", type=float, default=0.25, help="seconds of signal in each")
    options = parser.parse_args()
    with (
        TemporaryDirectory() as folder,
        Served(Path(folder, "memory"), "--max-streams", options.streams) as daemon,
    ):
        {"agreement": agreement, "load": load}[options.measure](daemon, options)


if __name__ == "__main__":
    main()
