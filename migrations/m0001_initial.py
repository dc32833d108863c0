"""Format 1: indicators, controls, recordings and surprises."""

from saccade.migrations.schema import Migration, Table

_BETWEEN_INDICATORS = ("Indicator", "Indicator")

TABLES = (
    Table(
        "Indicator",
        {
            "name": str,
            "kind": str,
            "origin": str,
            "role": str,
            "count": int,
            "state": str,
            "source": str,
            "subject": str,
            "label": str,
            "threshold": float,
            "vector": bytes,
            "weights": bytes,
            "settings": str,
            "initial_count": int,
            "retires_at": int,
            "averaged": bool,
        },
        indexed=("name", "role", "source", "retires_at"),
    ),
    Table(
        "Recording",
        {
            "name": str,
            "subject": str,
            "seconds": float,
            "source": str,
            "details": str,
            "ordinal": int,
        },
        indexed=("name", "subject", "ordinal"),
    ),
    Table(
        "Surprise", {"bits": float, "seconds": float, "lead": str, "story": str}, indexed=("bits",)
    ),
    Table("SaccadeLedger", {"trials": bytes, "beats": bytes}, page=16),
    Table("SaccadeTeaching"),
    Table("SaccadeCounter", {"total": int}),
    Table(
        "CONTROL",
        {
            "offset_ms": float,
            "spread_ms": float,
            "tried": int,
            "confirmed": int,
            "sum_ms": int,
            "sum_squares_ms2": int,
            "information_bits": float,
            "origin": str,
            "settings": str,
        },
        _BETWEEN_INDICATORS,
    ),
    Table("VARIANT_OF", ends=_BETWEEN_INDICATORS),
    Table("PART_OF", ends=_BETWEEN_INDICATORS),
    Table("MERGED_INTO", ends=_BETWEEN_INDICATORS),
    Table(
        "FIRED_IN",
        {"count": int, "vector": bytes},
        ("Indicator", "Recording"),
        page=500,
        paged_by="target",
    ),
    Table("SEEN_IN", ends=("Surprise", "Recording")),
    Table("EXPECTED", ends=("Surprise", "Indicator")),
    Table("SPAWNED", ends=("Surprise", "Indicator")),
)

MIGRATION = Migration(1, TABLES, upgrade=lambda nothing: nothing)
