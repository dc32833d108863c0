"""What `saccade serve` can be told. Free of heavy imports, since `--help` shows the defaults."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

MB = 1_000_000


@dataclass(frozen=True)
class Settings:
    watch: Sequence[Path] = ()
    fs: float | None = None
    """With `leads`, how to read watched files."""
    leads: Sequence[str] = ()
    port: int = 8750
    settle_s: float = 2.0
    """A copy over a network stalls for less; one that stalls for longer is learned anew."""
    idle_s: float = 30.0
    backup_s: float = 3600.0
    backups: int = 5
    upload_mb: float = 1000.0
    """Two days of twelve leads at 250 Hz."""
    queue: int = 100
    streams: int = 256
    inbox_mb: float = 10_000.0
