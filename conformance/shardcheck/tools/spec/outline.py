"""Output as an outline, which can be written for a terminal or as Markdown."""

from collections.abc import Iterable
from dataclasses import dataclass

from shardcheck.text import markdown, one_line

MOST_MARKDOWN = 60_000
"""Characters. GitHub refuses a comment of more than 65,536."""


@dataclass(frozen=True)
class Marked:
    """Words that Markdown shows inside an HTML element, such as `del` or `ins`."""

    element: str
    text: str


Line = tuple[int, str | list[str | Marked]]
"""A depth, and a text or pieces of one to join with spaces. Depth 0 is a heading."""


def as_text(outline: Iterable[Line]) -> str:
    """For a terminal or a log."""
    return "\n".join("  " * depth + _plain(content) for depth, content in outline)


def as_markdown(outline: Iterable[Line]) -> str:
    """For a comment or a job's summary. No text can become markup."""
    lines, size = [], 0
    for depth, content in outline:
        text = _markdown(content)
        lines.append(f"{'  ' * (depth - 1)}- {text}" if depth else f"\n### {text}\n")
        if (size := size + len(lines[-1]) + 1) > MOST_MARKDOWN:
            lines[-1] = "\nThe rest does not fit in a comment. The command's own output has it all."
            break
    return "\n".join(lines).lstrip() + "\n"


def _plain(content: str | Marked | list[str | Marked]) -> str:
    if isinstance(content, list):
        return " ".join(map(_plain, content))
    return one_line(content if isinstance(content, str) else content.text)


def _markdown(content: str | Marked | list[str | Marked]) -> str:
    if isinstance(content, list):
        return " ".join(map(_markdown, content))
    if isinstance(content, str):
        return markdown(content)
    return f"<{content.element}>{markdown(content.text)}</{content.element}>"
