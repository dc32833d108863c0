"""The `saccade` command as a process."""

import atexit
import os
import sys

from saccade.cli import main


def run() -> None:
    """Unloading the numeric libraries would be a tenth of a short command, so it is left out."""
    codes: list[int] = []

    @atexit.register  # the first to be registered runs last
    def leave() -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        if codes:
            os._exit(codes[0])

    try:
        main()
    except SystemExit as ended:
        codes += [int(ended.code)] if isinstance(ended.code, int) else []
        raise


if __name__ == "__main__":
    run()
