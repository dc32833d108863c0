"""What is added to a varied copy, and what holds no events at all."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from saccade.agent.arrays import Doubles, Floats
from saccade.agent.signals.optics import CYCLE
from saccade.agent.signals.teaching.excerpts import FINE


def background(length: int, noise: Sequence[Floats], random: Generator, squares: bool) -> Floats:
    """A stretch with no events: recorded or coloured noise, or a square or smooth wave."""
    count, kind = FINE * length, random.random()
    if noise and kind < 0.55:
        return _recorded(count, noise, random).astype(np.float32)
    period = FINE * np.exp(random.uniform(np.log(8), np.log(4 * CYCLE)))
    if kind < 0.68:
        values = _band(count, period / 4, random.uniform(0.2, 2), random)
    elif kind < 0.83 and squares:
        period = FINE * CYCLE * random.uniform(0.8, 2)
        width = random.choice([FINE * CYCLE / 4, period / 2])
        values = (np.arange(count) % period < width) * np.exp(random.uniform(-1, 2))
    else:
        phase = np.cumsum(1 + random.uniform(0, 0.1) * _band(count, 6 * period, 1, random)) / period
        orders, falloff = np.arange(1, 7), random.uniform(0, 0.6)
        lags = random.uniform(0, 1, 6) if random.random() < 0.5 else orders * random.uniform(0, 0.1)
        values = np.sin(2 * np.pi * (phase[:, None] * orders - lags)) @ falloff ** (orders - 1)
    return (values + 0.2 * mixed_noise(count, (), random)).astype(np.float32)


def mixed_noise(
    count: int, recorded: Sequence[Floats], random: Generator, harsh: bool = False
) -> Doubles:
    """Hiss, rumble, drift and recorded noise, each mostly faint; now and then in bursts."""
    levels = np.array([0.015, 0.006, 0.1, 0.05]) * random.random(4) ** [3, 3, 2, 4]
    if harsh:
        levels = np.array([0.14, 0.1, 0.5, 0.3]) * random.random(4) ** [4, 4, 2, 1]
    noise = levels[0] * random.normal(size=count)
    noise += _band(count, np.array([30.0, 450.0]) * FINE, 0.8, random, levels[1:3])
    if recorded:
        noise += levels[3] * _recorded(count, recorded, random)
    if harsh and random.random() < 0.25:
        noise *= np.interp(
            np.arange(count), np.linspace(0, count, 12), 1.5 * random.random(12) ** 2
        )
    return noise  # type: ignore[no-any-return]


def ripple(count: int, period: float, random: Generator) -> Doubles:
    """A faint, shifting ripple, or a bolder and steady saw-tooth."""
    if random.random() < 0.75:
        return random.uniform(0.005, 0.04) * _band(count, period, 0.15, random)
    phase = 2 * np.pi * (np.arange(count) / (FINE * random.uniform(48, 65)) + random.random())
    return random.uniform(0.02, 0.12) * (
        np.sin(phase) + random.uniform(-0.4, 0.4) * np.sin(2 * phase)
    )


def add_spikes(values: Doubles, roots: Doubles, size: float, random: Generator) -> None:
    """A stimulus, a sample or two wide, at a steady distance ahead of each root."""
    at = ((roots - random.choice([random.uniform(8, 22), random.uniform(40, 60)])) * FINE).astype(
        int
    )
    at = at[(at >= 0) & (at < len(values) - 1)]
    height = size * random.normal(0, 2.5)
    values[at] += height
    values[at + 1] += height * random.uniform(-0.5, 1)


def add_humps(values: Doubles, roots: Doubles, size: float, random: Generator) -> None:
    """A slow wave, taller than the events, at a steady distance after each root.

    A narrower or later one would look like a wide event that came early.
    """
    width, height = FINE * random.uniform(10, 16), size * random.uniform(0.5, 1.8)
    reach = np.arange(-round(4 * width), round(4 * width))
    at = ((roots + random.uniform(55, 78)) * FINE).astype(int)[:, None] + reach
    hump = np.broadcast_to(height * np.exp(-0.5 * (reach / width) ** 2), at.shape)
    inside = (at >= 0) & (at < len(values))
    np.add.at(values, at[inside], random.choice([1, 1, -1]) * hump[inside])


def _recorded(count: int, noise: Sequence[Floats], random: Generator) -> Doubles:
    source = noise[int(random.integers(len(noise)))]
    reach = np.arange(count) * np.exp(random.normal(0, 0.1)) + random.integers(len(source))
    turned = np.abs((reach + len(source) - 1) % (2 * len(source) - 2) - (len(source) - 1))
    whole = turned.astype(int).clip(max=len(source) - 2)
    values = source[whole] + (turned - whole) * (source[whole + 1] - source[whole])
    # In units of its change over 20 ticks: slow drift, however large, hides nothing.
    scale = np.std(values[20 * FINE :] - values[: -20 * FINE]) + 1e-12
    return random.choice([-1, 1]) * (values - values[0]) / scale  # type: ignore[no-any-return]


def _band(
    count: int,
    periods: float | Doubles,
    width: float,
    random: Generator,
    levels: float | Doubles = 1.0,
) -> Doubles:
    """Noise with these deviations around these periods, `width` e-folds wide."""
    size = 1 << (count - 1).bit_length()
    frequencies = np.fft.rfftfreq(size)[1:, None]
    shapes = np.exp(-0.5 * (np.log(frequencies * periods) / width) ** 2)
    spectrum = (shapes / (np.sqrt((shapes**2).sum(axis=0)) + 1e-12) * levels).sum(axis=1)
    draws = random.normal(size=2 * len(spectrum)).view(np.complex128)
    return np.fft.irfft(np.append(0, spectrum * draws))[:count] * size / 2
