"""The objects table."""

import pyarrow as pa

from saccade.agent.images.eye import ImageWalk, seen_in
from saccade.agent.images.story import Names, row_of

_TEXT, _NUMBER, _COUNT = pa.large_string(), pa.float64(), pa.int64()
OBJECTS = pa.schema(
    {"file": _TEXT, "label": _TEXT, "x": _NUMBER, "y": _NUMBER}
    | dict.fromkeys(("fixations", "glimpses", "object"), _COUNT)
    | dict.fromkeys(("size", "rotation", "shear", "stretch"), _NUMBER)
    | {"indicator": _TEXT, "match": _TEXT, "confidence": _NUMBER, "surprise_bits": _NUMBER}
    | {"composite": _TEXT, "group": _COUNT}
)


def objects_table(walked: ImageWalk, names: Names) -> pa.Table:
    """An image in which nothing was found has one row, without a label."""
    rows = [
        {"file": seen.scene.name, "fixations": len(seen.fixations), "glimpses": seen.glimpses} | row
        for seen in seen_in(walked)
        for row in [row_of(walked, event, seen, names) for event in seen.events] or [{}]
    ]
    return pa.Table.from_pylist(rows, OBJECTS)
