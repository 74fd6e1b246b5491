"""A page of the specification, cut into blocks that can be fingerprinted."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass

from docutils import nodes
from docutils.core import publish_doctree

_KEYWORD = re.compile(r"\b(MUST|SHALL|SHOULD|REQUIRED|RECOMMENDED|MAY|OPTIONAL)\b")
_EXAMPLE_SENTENCE = re.compile(r"\bFor (?:an )?example\b.*?(?:\.(?= [A-Z])|$)")
_ROLE = re.compile(r":[\w:-]+:`([^`]*?)\s*(?:<[^`>]*>)?`")
# These bind nobody, though the text does not mark them. A key word in capitals there still counts.
_INFORMATIVE = re.compile(
    r"abstract|status of this document|motivation|introduction|references|change ?log"
    r"|comparison .*|(extension )?examples?",
    re.IGNORECASE,
)
_SETTINGS = {
    "report_level": 5,  # Sphinx's roles and directives are unknown here, and that is no error.
    "halt_level": 5,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "_disable_config": True,
}


@dataclass(frozen=True)
class Block:
    """A paragraph, a table's row, or a literal block."""

    line: int
    section: str
    text: str
    kind: str
    """normative, informative or literal."""

    @property
    def fingerprint(self) -> str:
        """The same after re-wrapping or a change of markup."""
        return hashlib.sha256(re.sub(r"[\s`]", "", self.text).encode()).hexdigest()[:16]


def blocks(source: str) -> list[Block]:
    """The blocks of a reStructuredText page, in order."""
    return list(_walk(publish_doctree(source, settings_overrides=_SETTINGS), "", "informative", 0))


def _plain(node: nodes.Node) -> str:
    node = node.deepcopy()
    for message in list(node.findall(nodes.system_message, include_self=False)):
        message.parent.remove(
            message
        )  # In a table's cell, docutils reports Sphinx's roles in place.
    return " ".join(_ROLE.sub(r"\1", node.astext()).split())


def _line(node: nodes.Node) -> int:
    inner = next((child.line for child in node.findall(nodes.paragraph) if child.line), None)
    return inner or node.line or (_line(node.parent) if node.parent else 1)


def _walk(parent: nodes.Element, section: str, mode: str, depth: int) -> Iterator[Block]:
    """`mode` is normative, informative, or "marked" where the text itself says non-normative."""
    introduces_examples = False
    for node in parent.children:
        if isinstance(node, nodes.section):
            title, first = _plain(node[0]), node.next_node(nodes.paragraph)
            is_front_matter = depth == 0 and len(node) > 1 and _plain(node[1]).startswith("Version")
            inner = (
                "informative" if is_front_matter or _INFORMATIVE.fullmatch(title) else "normative"
            )
            if depth > 1 and mode != "normative":
                inner = mode
            if first is not None and first.parent is node and "non-normative" in first.astext():
                inner = "marked"
            yield from _walk(node, title, inner, depth + 1)
        elif isinstance(node, nodes.system_message):
            # The body of a directive that only Sphinx knows.
            for body in node.findall(nodes.literal_block):
                yield from _paragraph(
                    body,
                    node.get("line", 1),
                    section,
                    "informative" if mode == "normative" else mode,
                )
        elif isinstance(node, nodes.literal_block):
            yield Block(_line(node), section, node.astext(), "literal")
        elif isinstance(node, nodes.paragraph | nodes.row | nodes.term | nodes.line_block):
            yield from _paragraph(node, _line(node), section, mode)
        elif isinstance(node, nodes.Element) and not isinstance(
            node, nodes.Invisible | nodes.title
        ):
            is_aside = isinstance(node, nodes.note) or (
                introduces_examples and isinstance(node, nodes.bullet_list)
            )
            yield from _walk(
                node, section, "informative" if is_aside and mode == "normative" else mode, depth
            )
        introduces_examples = isinstance(node, nodes.paragraph) and _plain(node).endswith(
            "For example:"
        )


def _paragraph(node: nodes.Node, line: int, section: str, mode: str) -> Iterator[Block]:
    whole = _plain(node)
    binding = _EXAMPLE_SENTENCE.sub(
        lambda found: found[0] if _KEYWORD.search(found[0]) else "", whole
    ).strip()
    if binding and (mode == "normative" or (mode == "informative" and _KEYWORD.search(binding))):
        yield Block(line, section, binding, "normative")
    elif whole:
        yield Block(line, section, whole, "informative")
