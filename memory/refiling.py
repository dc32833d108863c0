"""Changing where a learned recording belongs. What a reviewer said of it goes with it."""

import json
from collections.abc import Mapping, Sequence

from saccade.memory import forgetting, reading, receipts, rows, tables
from saccade.memory.graph import Lesson
from saccade.memory.lifecycle import RETIRED_AFTER
from saccade.memory.store import Transaction
from saccade.migrations.schema import Row


def refile(tx: Transaction, lessons: Sequence[Lesson]) -> bool:
    """Carry out the lessons' `moves` and `replaces`. False if nothing was left to do."""
    changed = []
    for lesson in lessons:
        changed += [_move(tx, key, values) for key, values in lesson.moves.items()]
        if lesson.recording:
            changed += [_replace(tx, key, lesson.recording.id) for key in lesson.replaces]
    return any(changed)


def _move(tx: Transaction, key: str, values: Mapping[str, str]) -> bool:
    stored = tables.nodes(tx, "Recording", [key]).get(key)
    if stored is None or (moved := stored | dict(values)) == stored:
        return False
    tables.update(tx, "Recording", [moved], list(values))
    questions = [row | {"subject": moved["subject"]} for row in reading.questions(tx, key)]
    tables.update(tx, "Indicator", questions, ["subject"])
    return True


def _replace(tx: Transaction, beginning_id: str, whole_id: str) -> bool:
    """The whole of a grown file takes over all that came of its beginning, which then goes."""
    found = tables.nodes(tx, "Recording", [beginning_id, whole_id])
    if len(found) < 2:
        return False
    beginning, whole = found[beginning_id], found[whole_id]
    before, details = json.loads(beginning["details"]), json.loads(whole["details"])
    # A rate that is fitted to a time column can come out a little differently for the whole.
    rates = {lead["name"]: lead["rate_hz"] for lead in details["leads"]}
    then = before["leads"][0]
    stretch = then["rate_hz"] / rates.get(then["name"], then["rate_hz"])
    questions = [_handed_to(whole, row, stretch) for row in reading.questions(tx, beginning_id)]
    tables.update(tx, "Indicator", questions, ["source", "subject", "settings", "weights"])
    receipts.issue(tx, questions)
    _hand_over_indicators(tx, beginning_id, whole_id)
    forgetting.forget(tx, beginning_id)
    # Backups may hold the beginning, and forgetting the whole has to find it there.
    replaced = {*details.get("replaces", ()), *before.get("replaces", ()), beginning_id}
    details["replaces"] = sorted(replaced)
    tables.update(tx, "Recording", [whole | {"details": rows.text(details)}], ["details"])
    return True


def _hand_over_indicators(tx: Transaction, beginning_id: str, whole_id: str) -> None:
    """Keep what forgetting the beginning would delete.

    A user may have named a landmark that it discovered, and a walk under way may recall a shape
    that only it has shown. Such a shape retires in time, unless it is seen again.
    """
    fired = {firing.indicator: firing.count for firing in reading.firings(tx, beginning_id)}
    retires_at, kept = reading.learned(tx) + RETIRED_AFTER, []
    for row in reading.indicators_from(tx, beginning_id):
        if row["role"] != "shape" or row["state"] not in rows.LIVE:
            kept.append(row | {"source": whole_id})
        elif row["count"] == fired.get(row["id"], 0):
            waiting = {"state": "provisional", "retires_at": retires_at, "averaged": False}
            kept.append(row | {"source": whole_id} | waiting)
    tables.update(tx, "Indicator", kept, ["source", "state", "retires_at", "averaged"])


def _handed_to(recording: Row, question: Row, stretch: float) -> Row:
    settings = json.loads(question["settings"])
    if "seconds" in settings:
        settings["seconds"] = round(settings["seconds"] * stretch, 4)
    gaps_ms = rows.packed(rows.unpacked(question["weights"]) * stretch)
    owner = {"source": recording["id"], "subject": recording["subject"]}
    return question | owner | {"settings": rows.text(settings), "weights": gaps_ms}
