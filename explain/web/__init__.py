"""Narratives and pictures as HTML. Templates escape every value, so users' text stays text."""

import subprocess
import sys
from base64 import b64encode
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jinja2 import Environment

POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data: blob:; base-uri 'none'; "
    "form-action 'none'"
)
"""No page may load anything or send anything. The plotting library writes styles of its own."""
_BUNDLING = (
    "import sys, vl_convert; sys.stdout.buffer.write(vl_convert.javascript_bundle().encode())"
)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment


@cache
def start_bundling() -> Future[str]:
    """Bundling takes over a second, so whoever will want a page may start it first."""
    # In this process, it would hold the interpreter all that time and stall a daemon's streams.
    command = [sys.executable, "-P", "-c", _BUNDLING]
    return ThreadPoolExecutor(1).submit(subprocess.check_output, command, encoding="utf-8")


@cache
def script() -> str:
    """Vega, Vega-Lite and Vega-Embed, and the script that draws a page's figures with them."""
    if (bundling := start_bundling()).exception():
        start_bundling.cache_clear()  # a daemon's next page tries again
    return f"{bundling.result()}\n{(files(__name__) / 'views.js').read_text('utf-8')}"


def fragment(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def document(template: str, **values: Any) -> str:
    """A whole page. The browser runs no script in it but the one that it was written with."""
    digest = b64encode(sha256(script().encode()).digest()).decode()
    policy = f"{POLICY}; script-src 'sha256-{digest}'"
    return fragment(template, script=script(), policy=policy, **values)
