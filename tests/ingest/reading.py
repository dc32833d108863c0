import numpy as np
import pytest

from saccade.errors import InputError
from saccade.ingest import open_scene


def values(scene):
    """Each lead whole, after checking what every scene promises of its chunks."""
    chunks = list(scene.chunks())
    assert all(part.dtype == np.float32 for chunk in chunks for part in chunk)
    leads = [np.concatenate(parts) for parts in zip(*chunks, strict=True)]
    assert [len(lead) for lead in leads] == [lead.samples for lead in scene.leads]
    return leads


def names(scene):
    return [lead.name for lead in scene.leads]


def wave(samples, seed=0):
    """Millivolts with three decimals, of both signs and without a trend."""
    return np.round(np.random.default_rng(seed).normal(0, 0.4, samples), 3)


def refusal(path, **options):
    """The message for a recording that cannot be opened or read to its end."""
    with pytest.raises(InputError) as caught:
        values(open_scene(path, **options))
    message = str(caught.value)
    assert message.startswith(f"{path}: ")
    assert "\n" not in message
    return message.removeprefix(f"{path}: ")
