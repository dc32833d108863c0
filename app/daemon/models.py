"""The bodies of requests and answers, from which the OpenAPI document is made."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from saccade.daemon.ledger import Origin, State
from saccade.ingest.source import MAX_RATE_HZ, MIN_RATE_HZ
from saccade.memory.cypher import TIMEOUT_S
from saccade.reviewing import LONGEST_NAME

MOST_ROWS = 100_000
"""Of one JSON answer, which is built in memory."""
MOST_LEADS = 16
LONGEST_QUERY_S = 600
Row = dict[str, Any]


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("it must be printable text")
    return text


def _distinct(names: list[str]) -> list[str]:
    if len({name.casefold() for name in names}) < len(names):
        raise ValueError("two leads have the same name")
    return names


Text = Annotated[str, Field(max_length=LONGEST_NAME), AfterValidator(_printable)]
Rate = Annotated[float, Field(ge=MIN_RATE_HZ, le=MAX_RATE_HZ, description="Samples a second")]
LeadName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,31}$")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Query(Body):
    cypher: str
    parameters: dict[str, Any] = {}
    timeout_s: float = Field(TIMEOUT_S, gt=0, le=LONGEST_QUERY_S)
    limit: int = Field(10_000, ge=1, le=MOST_ROWS)


class Review(Body):
    budget: int = 10


class Labels(Body):
    answers: dict[str, str] = Field(min_length=1, description="Names by indicator id")
    subject: Text = Field("", description="Whose beats a shape's label is for, if several have it")


class BeatLabel(Body):
    at: float = Field(description="Seconds")
    name: str


class Pointer(BeatLabel):
    lead: str | None = Field(None, description="By default the recording's first")
    cycle: float | None = Field(None, description="The typical time between events, in seconds")


class StreamOptions(Body):
    fs: Rate
    leads: Annotated[
        list[LeadName], Field(min_length=1, max_length=MOST_LEADS), AfterValidator(_distinct)
    ] = ["ECG"]
    unit: Literal["V", "mV", "uV"] | None = None
    name: Annotated[Text, Field(min_length=1)] = "stream"
    subject: Text = ""
    learn: bool = True


@dataclass(frozen=True)
class Rows:
    columns: list[str]
    rows: list[list[Any]]
    truncated: bool


@dataclass(frozen=True)
class Heard:
    samples: Annotated[int, Field(description="Instants received so far")]
    beats: list[Row]
    surprises: list[Row]
    unreadable: list[Row]
    job: Annotated[str | None, Field(description="The job that will learn these samples")]


class JobView(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    origin: Origin
    state: State
    name: str
    path: str
    cause: str
    recording: str


@dataclass(frozen=True)
class Refusal:
    detail: str
