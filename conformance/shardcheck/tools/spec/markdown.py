"""Parsing a Markdown page, as zarr-extensions has them."""

from collections.abc import Iterator
from dataclasses import replace

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from shardcheck.tools.spec.blocks import Block, Section, code_form
from shardcheck.tools.spec.sources import Sources


def parse_markdown(text: str, path: str, sources: Sources) -> Section:
    """The sections and blocks of a page."""
    open_sections = [("h0", Section())]
    for node in SyntaxTreeNode(MarkdownIt().enable("table").parse(text)).children:
        if node.type == "heading":
            while open_sections[-1][0] >= node.tag:
                open_sections.pop()
            has_code = any(child.type == "code_inline" for child in node.walk())
            section = Section(Block.of(path, _line(node), "heading", _plain(node)), has_code)
            open_sections[-1][1].sections.append(section)
            open_sections.append((node.tag, section))
        else:
            open_sections[-1][1].blocks += _blocks(node, path, sources)
    return open_sections[0][1]


def _blocks(node: SyntaxTreeNode, path: str, sources: Sources) -> Iterator[Block]:
    if node.type in ("fence", "code_block", "html_block"):
        if not (node.content.startswith("<!--") and node.content.rstrip().endswith("-->")):
            yield Block.of(path, _line(node), code_form(node.content), node.content.rstrip())
    elif node.type == "tr":
        yield Block.of(path, _line(node), "table row", " | ".join(map(_plain, node.children)))
    elif node.type in ("paragraph", "heading"):
        yield Block.of(path, _line(node), "paragraph", _plain(node))
        for image in (child for child in node.walk() if child.type == "image"):
            picture = sources.stand_in(str(image.attrs["src"]), path)
            yield Block.of(path, _line(node), "picture", picture)
    else:
        is_aside = node.type == "blockquote" and _plain(node).startswith(("Note", "[!NOTE]"))
        for block in (block for child in node.children for block in _blocks(child, path, sources)):
            is_ordered = block.is_ordered or node.type == "ordered_list"
            yield replace(block, is_aside=is_aside or block.is_aside, is_ordered=is_ordered)


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 1


def _plain(node: SyntaxTreeNode) -> str:
    pieces = (
        " " if child.type.endswith("break") else child.content
        for child in node.walk()
        if not child.children
    )
    return " ".join("".join(pieces).split())
