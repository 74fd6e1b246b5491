"""Parsing a reStructuredText page, as zarr-specs has them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from docutils import nodes
from docutils.core import publish_doctree
from docutils.parsers.rst import Directive, directives
from docutils.statemachine import string2lines

from shardcheck.tools.spec.blocks import Block, Form, Section, code_form
from shardcheck.tools.spec.checkout import UnreadableError
from shardcheck.tools.spec.sources import Sources, resolve

_ROLE = re.compile(r":[\w:-]+:`([^`]*?)\s*(?:<[^`>]*>)?`")
_SPHINX_NOTE = re.compile(r"\.\. (toctree|seealso|todo|index|highlight)::")
_FILE_OPTION = re.compile(r"^\s+:file: (.+)", re.MULTILINE)
_SETTINGS = {
    "report_level": 5,  # Sphinx's roles and directives are unknown here, and that is no error.
    "halt_level": 5,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "syntax_highlight": "none",
    "line_length_limit": 10**6,  # Past it, docutils drops the whole page.
    "_disable_config": True,
}


class _AnyOptions(defaultdict[str, object]):
    def __bool__(self) -> bool:
        return True


class _Include(Directive):
    """Takes the place of docutils' own include, which would read any file on the machine.

    It reads the whole file whatever the options select, so that no requirement can be missed.
    """

    required_arguments = 1
    final_argument_whitespace = True
    has_content = True
    option_spec = _AnyOptions(lambda: directives.unchanged)  # type: ignore[assignment]

    def run(self) -> list[nodes.Node]:
        sources: Sources = self.state.document.settings.sources
        origin, line = self.state_machine.get_source_and_line(self.lineno)
        path = resolve(self.arguments[0], str(origin))
        try:
            text = sources.text(path)
        except UnreadableError as error:
            sources.faults.append((str(origin), line or 1, str(error)))
            return []
        if self.name == "literalinclude" or {"literal", "code"} & set(self.options):
            found: list[nodes.Node] = [nodes.literal_block(text, text)]
            found[0].source, found[0].line = path, 1
        else:
            self.state_machine.insert_input(string2lines(text, convert_whitespace=True), path)
            found = []
        if self.options:  # They choose what readers see, so a change to them is a change too.
            found.append(nodes.literal_block(self.block_text, self.block_text))
        return found


def parse_rst(text: str, path: str, sources: Sources) -> Section:
    """The sections and blocks of a page."""
    for name in ("include", "literalinclude"):
        directives.register_directive(name, _Include)
    document = publish_doctree(text, path, settings_overrides={**_SETTINGS, "sources": sources})
    return _section(document, sources)


def _section(element: nodes.Element, sources: Sources) -> Section:
    section = Section(blocks=list(_blocks(element, sources)))
    if isinstance(element, nodes.section):
        title = element[0]
        heading = _block(title, "heading", _plain(title))
        section.heading = replace(heading, line=max(heading.line - 1, 1))  # Not its underline.
        section.names_something = title.next_node(nodes.literal) is not None
    section.sections = [
        _section(child, sources) for child in element.children if isinstance(child, nodes.section)
    ]
    return section


def _blocks(parent: nodes.Element, sources: Sources) -> Iterator[Block]:
    lead = ""
    for node, following in zip(parent.children, [*parent.children[1:], None], strict=False):
        is_aside = isinstance(node, nodes.note) or (
            isinstance(node, nodes.bullet_list) and lead.endswith("For example:")
        )
        # A name and the indented description under it belong together.
        is_ordered = isinstance(following, nodes.block_quote) or isinstance(
            node, nodes.enumerated_list | nodes.definition_list | nodes.block_quote
        )
        for block in _blocks_of(node, sources):
            yield replace(
                block,
                is_aside=is_aside or block.is_aside,
                is_ordered=is_ordered or block.is_ordered,
            )
        lead = _plain(node) if isinstance(node, nodes.paragraph) else ""


def _blocks_of(node: nodes.Node, sources: Sources) -> Iterator[Block]:
    if isinstance(node, nodes.system_message):
        # A directive that only Sphinx knows, or markup that docutils cannot parse.
        for body in node.findall(nodes.literal_block):
            path, text = node["source"], _plain(body)
            if file := _FILE_OPTION.search(body.astext()):  # Such as a table in a CSV file.
                text += f" ({sources.stand_in(file[1].strip(), path)})"
            block = Block.of(path, node.get("line", 1), "directive", text)
            yield replace(block, is_aside=bool(_SPHINX_NOTE.match(block.text)))
    elif isinstance(node, nodes.literal_block | nodes.math_block | nodes.doctest_block):
        yield _block(node, code_form(node.astext()), node.astext())
    elif isinstance(node, nodes.image):
        yield _block(node, "picture", sources.stand_in(node["uri"], _place(node)[0]))
    elif isinstance(node, nodes.row):
        yield _block(node, "table row", _plain(node))
    elif isinstance(node, nodes.section | nodes.title | nodes.label | nodes.Invisible):
        return
    elif isinstance(node, nodes.TextElement | nodes.line_block) and node.astext():
        yield _block(node, "paragraph", _plain(node))
    elif isinstance(node, nodes.Element):
        yield from _blocks(node, sources)


def _block(node: nodes.Node, form: Form, text: str) -> Block:
    return Block.of(*_place(node), form, text)


def _place(node: nodes.Node) -> tuple[str, int]:
    known = next((child for child in node.findall(nodes.paragraph) if child.line), node)
    if known.line and known.source:
        return known.source, known.line
    return _place(node.parent) if node.parent else (str(node.document["source"]), 1)  # type: ignore[index]


def _plain(node: nodes.Node) -> str:
    node = node.deepcopy()
    # In a table's cell, docutils reports Sphinx's roles in place.
    for message in list(node.findall(nodes.system_message, include_self=False)):
        message.parent.remove(message)
    return " ".join(_ROLE.sub(r"\1", node.astext()).split())
