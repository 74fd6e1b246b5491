"""The blocks that a page is made of, and the rules that say which of them are normative."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from shardcheck.tools.spec.key_words import CAPITALS, key_words

Form = Literal["paragraph", "table row", "heading", "diagram", "directive", "picture", "example"]

_EXAMPLE_SENTENCE = re.compile(r"\bFor (?:an )?example\b.*?(?:\.(?= [A-Z])|$)")
_SENTENCE_END = re.compile(r"(?<=[.?!])(?<!e\.g\.)(?<!i\.e\.)(?<!\.\.\.) (?=[A-Z])")
_MUST = re.compile(r"\b(must|shall)\b")
# These bind nobody, though the text does not mark them. A clear requirement there still counts.
_INFORMATIVE_TITLE = re.compile(
    r"abstract|status of this document|motivation|introduction|references|change ?log"
    r"|comparison .*|(extension )?examples?|current maintainers|prior work",
    re.IGNORECASE,
)
# A section has to say this of itself. A mere mention of non-normative text elsewhere is not enough.
_DISCLAIMER = re.compile(
    r"(^\W*|\. )(this|the|the following) (sub)?(section|part|appendix) "
    r"(is|\w+s an?|[^.,;]* as an?) (non-normative|not normative|informative)\b"
    r"|^\W*non-normative\W*$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Block:
    """A piece of a page. One that was loaded from a pin has no text and no line."""

    path: str
    line: int
    form: Form
    text: str
    fingerprint: str
    """It stays the same after re-wrapping or a change of markup."""
    key_words: tuple[str, ...] | None
    """None if they are not known."""
    is_aside: bool = False
    """It is in a note, or in a section such as Motivation."""
    is_ordered: bool = False
    """Its place gives it meaning, as with a numbered step or the description under a name."""
    section: str = ""
    outer_sections: tuple[str, ...] = ()
    is_normative: bool = True
    clauses: tuple[str, ...] = ()

    @classmethod
    def of(cls, path: str, line: int, form: Form, text: str) -> "Block":
        """A block with this text."""
        return cls(path, line, form, "", "", ()).with_text(text)

    def with_text(self, text: str) -> "Block":
        """The same block with other words."""
        digest = hashlib.sha256(re.sub(r"[\s`]", "", text).encode(errors="replace")).hexdigest()
        return replace(self, text=text, fingerprint=digest[:16], key_words=key_words(text))

    def sentences(self) -> list["Block"]:
        """A paragraph's sentences, each as a block. Other blocks stay whole."""
        if self.form != "paragraph":
            return [self]
        return [self.with_text(text) for text in _SENTENCE_END.split(self.text)]


@dataclass
class Section:
    """What a parser makes of a page. The page itself is a section with no heading."""

    heading: Block | None = None
    names_something: bool = False
    """The heading holds code, such as the name of a parameter."""
    blocks: list[Block] = field(default_factory=list)
    sections: list["Section"] = field(default_factory=list)


def code_form(text: str) -> Form:
    """Whether a literal block is a JSON example, or else a diagram, a formula or a template."""
    is_example = text.lstrip().startswith("{") and not re.search(r"\.\.\.|<\w+>", text)
    return "example" if is_example else "diagram"


def classify(
    section: Section, outer_mode: str = "normative", outer: tuple[str, ...] = ()
) -> Iterator[Block]:
    """The blocks of a section and of all that it holds, each marked as normative or not."""
    title = section.heading.text if section.heading else ""
    mode = _mode(section, title, outer_mode, depth=len(outer))
    if heading := section.heading:
        binds = mode == "normative" and (section.names_something or bool(CAPITALS.search(title)))
        yield replace(heading, section=title, outer_sections=outer, is_normative=binds)
    for block in section.blocks:
        is_aside = block.is_aside or mode == "informative"
        placed = replace(block, section=title, outer_sections=outer, is_aside=is_aside)
        yield from _marked(placed, may_bind=mode != "disclaimed")
    for child in section.sections:
        yield from classify(child, mode, (*outer, title))


def _mode(section: Section, title: str, outer: str, depth: int) -> str:
    """normative, informative, or "disclaimed" where the text itself says that it binds nobody."""
    first = section.blocks[0].text if section.blocks else ""
    if _DISCLAIMER.search(first) or title.lower().endswith("(non-normative)"):
        return "disclaimed"
    if depth > 2 and outer != "normative":  # The page and its title pass nothing on.
        return outer
    is_front_matter = depth == 0 or (depth == 1 and first.startswith("Version"))
    return "informative" if is_front_matter or _INFORMATIVE_TITLE.fullmatch(title) else "normative"


def _marked(block: Block, may_bind: bool) -> Iterator[Block]:
    """A sentence that starts with "For example" is set apart, unless it has a key word."""
    if block.form == "example":
        yield replace(block, is_normative=False)
        return
    examples = [text for text in _EXAMPLE_SENTENCE.findall(block.text) if not CAPITALS.search(text)]
    rest = block.text
    for text in examples:
        rest = " ".join(filter(None, map(str.strip, rest.split(text, 1))))
    if rest:
        binds = not block.is_aside or CAPITALS.search(rest) or _MUST.search(rest)
        yield replace(block.with_text(rest), is_normative=may_bind and bool(binds))
    yield from (replace(block.with_text(text), is_normative=False) for text in examples)
