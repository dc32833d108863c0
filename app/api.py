"""The calls that return data frames."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from typing import Any

import pandas as pd
import pyarrow as pa

from saccade.errors import QueryError
from saccade.explain.summary import SUMMARY
from saccade.explain.tables import BEATS, PEAKS, UNREADABLE, WAVES
from saccade.filing import file_outcome
from saccade.learned import learned
from saccade.memory.cypher import TIMEOUT_S
from saccade.memory.query_limits import MOST_BYTES, next_rows
from saccade.reading import Request, read_through
from saccade.reviewing import QUESTION_COLUMNS, questions
from saccade.sources import Choice, Leads, Signal, Where, opened, scenes_of


@dataclass(eq=False)
class Result:
    """The tables of a walk, as data frames; docs/tables.md has their columns."""

    spawned: list[str] = field(default_factory=list)
    """The ids of the shapes that `learn` added."""
    notes: list[str] = field(default_factory=list)
    """What the command would say of subjects, paths and answers. Each is logged as a warning."""
    _parts: dict[str, list[pa.Table]] = field(default_factory=lambda: defaultdict(list), repr=False)

    @cached_property
    def waves(self) -> pd.DataFrame:
        return self._frame("waves", WAVES)

    @cached_property
    def beats(self) -> pd.DataFrame:
        return self._frame("beats", BEATS)

    @cached_property
    def unreadable(self) -> pd.DataFrame:
        return self._frame("unreadable", UNREADABLE)

    def _frame(self, name: str, schema: pa.Schema) -> pd.DataFrame:
        table = pa.concat_tables(self._parts[name] or [schema.empty_table()])
        return pd.DataFrame(
            dict(zip(schema.names, map(_column, table.columns), strict=True)), copy=False
        )


def _column(values: pa.ChunkedArray) -> Any:
    """`Table.to_pandas` takes several times as long, and makes fractions of counts with gaps."""
    if values.type == pa.large_string():
        return pd.array(values, "str")
    if values.null_count and values.type == pa.int64():
        return pd.Int64Dtype().__from_arrow__(values)
    return values.to_numpy().copy()


def annotate(
    signal: Signal,
    fs: float | None = None,
    *,
    leads: Leads = (),
    each_lead: bool = False,
    subject: str = "",
    name: str = "signal",
    unit: str | None = None,
    memory: Where = None,
) -> Result:
    """Find the beats and waves of a recording. The memory is unchanged.

    `signal` is a path, a list of paths, or an array sampled at `fs` Hz, which `name` names and
    `unit` (such as "mV") calibrates. `leads` are names or indices; by default all ECG leads are
    used together.

        result = saccade.annotate("mitdb/119")
        result.beats.label.value_counts()
    """
    request = Request(_TABLES, subject, each_lead)
    return _run(signal, Choice(fs, leads, name, unit), request, memory)


def learn(
    signal: Signal,
    fs: float | None = None,
    *,
    leads: Leads = (),
    each_lead: bool = False,
    subject: str = "",
    name: str = "signal",
    unit: str | None = None,
    memory: Where = None,
) -> Result:
    """Annotate, and commit what each recording taught. Content learned before is not learned again.

    A learned recording keeps its subject, unless `subject` names another.
    """
    request = Request(_TABLES, subject, each_lead, lesson=True, discover=True)
    return _run(signal, Choice(fs, leads, name, unit), request, memory)


def find_peaks(
    signal: Signal,
    fs: float | None = None,
    *,
    leads: Leads = (),
    each_lead: bool = False,
    name: str = "signal",
    memory: Where = None,
) -> pd.DataFrame:
    """The beats alone, with no waves, labels or surprise, in under a third of the time."""
    request = Request(frozenset({"peaks"}), each_lead=each_lead)
    return _run(signal, Choice(fs, leads, name), request, memory)._frame("peaks", PEAKS)


def summarise(
    signal: Signal,
    fs: float | None = None,
    *,
    leads: Leads = (),
    subject: str = "",
    memory: Where = None,
) -> pd.DataFrame:
    """The Holter summary: a row for each recording, and one for each of its hours."""
    request = Request(frozenset({"summary"}), subject)
    return _run(signal, Choice(fs, leads), request, memory)._frame("summary", SUMMARY)


def review(
    signal: Signal,
    fs: float | None = None,
    *,
    budget: int = 10,
    leads: Leads = (),
    memory: Where = None,
) -> pd.DataFrame:
    """The beats of a learned recording whose labels would tell the most. Answer with `label`."""
    with opened(memory) as held:
        asked = questions(learned(signal, Choice(fs, leads), held), budget, held)
    return pd.DataFrame(asked, columns=QUESTION_COLUMNS)


def query(
    cypher: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    timeout_s: float = TIMEOUT_S,
    memory: Where = None,
) -> pd.DataFrame:
    """Run one reading Cypher statement."""
    with opened(memory) as held:
        answer = held.query(cypher, parameters, timeout_s)
        # The data frame is a second copy.
        rows = next_rows(answer.rows, inf, MOST_BYTES // 2)
        if next(answer.rows, None) is not None:
            raise QueryError(
                "the result is too large for one data frame: add a LIMIT, or read it row by row "
                "with Memory.query"
            )
        return pd.DataFrame(rows, columns=answer.columns)


_TABLES = frozenset({"waves", "beats", "unreadable"})


def _run(signal: Signal, choice: Choice, request: Request, where: Where) -> Result:
    result = Result()
    with opened(where) as memory:
        for scene in scenes_of(signal, choice):
            earlier = memory.recordings_from([scene.source or ""]) if request.lesson else ()
            outcomes = read_through(
                scene,
                memory.snapshot(),
                replace(request, earlier=earlier),
                lambda name, rows: result._parts[name].append(rows),
            )
            for outcome in outcomes:
                is_new, notes = file_outcome(outcome, request.subject, memory)
                if is_new and outcome.lesson:
                    result.spawned += [s.spawned for s in outcome.lesson.surprises if s.spawned]
                result.notes += [f"{outcome.name}: {note}" for note in notes]
    for note in result.notes:
        logging.getLogger("saccade").warning("%s", note)
    return result
