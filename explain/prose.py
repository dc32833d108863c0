"""A narrative as titled lists of sentences, and its text and Markdown forms."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

WIDTH = 100
_MARKUP = re.compile(
    r"[\\`*\[\]<>&#|~$@]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # inside a word, an underscore is no emphasis
    r"|^[-+]"
    r"|:(?=//)|(?<=www)\.",  # addresses that would become links
    re.IGNORECASE,
)
_BEFORE_A_UNIT = re.compile(r"(?<=\d) (?=(?:ms|s|min|h|bits)\b)")
_TIE = "\N{NO-BREAK SPACE}"
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= )")


@dataclass(frozen=True)
class Section:
    heading: str
    sentences: Sequence[str]


@dataclass(frozen=True)
class Prose:
    title: str
    sections: Sequence[Section]

    @property
    def told(self) -> list[Section]:
        """The sections that have something to say."""
        return [section for section in self.sections if section.sentences]

    def text(self) -> str:
        wrapper = textwrap.TextWrapper(WIDTH, "  ", "    ", break_on_hyphens=False)
        lines = [_one_line(self.title)]
        for section in self.told:
            lines += ["", _one_line(section.heading)]
            lines += [
                wrapper.fill(_BEFORE_A_UNIT.sub(_TIE, _one_line(each))).replace(_TIE, " ")
                for each in section.sentences
            ]
        return "\n".join(lines)

    def markdown(self) -> str:
        lines = [f"# {_literal(self.title)}"]
        for section in self.told:
            lines += ["", f"## {_literal(section.heading)}", ""]
            lines += [f"- {_literal(each)}" for each in section.sentences]
        return "\n".join(lines)


def _one_line(text: str) -> str:
    """Names come from files, and must not drive a terminal or begin a line of their own."""
    return "".join(each if each.isprintable() else " " for each in text).strip()


def _literal(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", _one_line(text)))
