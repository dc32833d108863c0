"""The errors a user can cause. Each message is one line that names the cause."""


class SaccadeError(Exception):
    """The root of every error that Saccade raises on purpose."""


class InputError(SaccadeError):
    """A recording, an annotation file or an argument cannot be used."""


class StoreError(SaccadeError):
    """The memory cannot be opened, read or written."""


class QueryError(SaccadeError):
    """A Cypher query is malformed, or would do more than read."""
