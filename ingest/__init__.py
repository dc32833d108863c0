"""Recordings as people have them, read into scenes."""

from saccade.ingest.arrays import array_scene
from saccade.ingest.finding import find_recordings
from saccade.ingest.opening import open_scene
from saccade.ingest.scene import Chunk, Lead, Scene

__all__ = ["Chunk", "Lead", "Scene", "array_scene", "find_recordings", "open_scene"]
