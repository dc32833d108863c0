"""A narrative as titled lists of sentences, and its plain text form."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Section:
    heading: str
    sentences: Sequence[str]


@dataclass(frozen=True)
class Prose:
    title: str
    sections: Sequence[Section]

    def text(self) -> str:
        lines = [self.title]
        for section in self.sections:
            if section.sentences:
                lines += ["", section.heading]
                lines += [
                    textwrap.fill(
                        each,
                        100,
                        initial_indent="  ",
                        subsequent_indent="    ",
                        break_on_hyphens=False,
                    )
                    for each in section.sentences
                ]
        return "\n".join(lines)
