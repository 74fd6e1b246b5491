"""Making any text harmless, in a terminal, a CI log, XML or Markdown."""

import re

# Control characters, what XML forbids, and the marks that reverse the direction of text.
_UNSAFE = re.compile(
    "[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Spell out control characters, and defuse what a CI runner would take for a command."""
    text = _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
    return re.sub(r"(?m)^(\s*):(?=:)", r"\1: ", text).replace("##[", "## [")


def one_line(text: str) -> str:
    """The same, with no line break."""
    return printable(text).replace("\n", " ")


def markdown(text: str) -> str:
    """Text for a table cell or a line, in which nothing is markup, a link or a mention."""
    return re.sub(
        r"[\\`*_{}\[\]<>#|&~!@$]|:(?=//)|(?<=www)\.",
        lambda found: f"&#{ord(found[0])};",
        one_line(text),
    )


def counted(count: int, noun: str) -> str:
    """Such as "1 case" and "2 cases"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def slug(text: str, longest: int) -> str:
    """The letters and digits of a text, as part of a case's id. It is empty if there are none."""
    return re.sub("[^a-z0-9]+", "-", text.lower()).strip("-")[:longest].rstrip("-")
