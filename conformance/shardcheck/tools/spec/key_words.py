"""The key words of RFC 2119, and what a change to them does to a requirement."""

import re
from collections import Counter
from collections.abc import Iterable

CAPITALS = re.compile(r"\b(MUST|SHALL|SHOULD|REQUIRED|RECOMMENDED|MAY|OPTIONAL)\b")

# The specification says that its key words also count in lower case.
_MEANINGS = {
    "must not": "MUST NOT",
    "shall not": "MUST NOT",
    "may not": "MUST NOT",
    "should not": "SHOULD NOT",
    "not recommended": "SHOULD NOT",
    "not required": "MAY",
    "need not": "MAY",
    "not need to": "MAY",
    "not have to": "MAY",
    "not optional": "MUST",
    "must": "MUST",
    "shall": "MUST",
    "required": "MUST",
    "need to": "MUST",
    "needs to": "MUST",
    "has to": "MUST",
    "have to": "MUST",
    "should": "SHOULD",
    "recommended": "SHOULD",
    "may": "MAY",
    "optional": "MAY",
}
_ANY = re.compile(rf"\b({'|'.join(_MEANINGS)})\b")
_STRENGTHS = {"MUST": 4, "MUST NOT": 4, "SHOULD": 2, "SHOULD NOT": 2, "MAY": 0}
_STATEMENT = 3
"""The strength of a sentence with no key word: it binds too, but less clearly than a MUST."""
_SILENCE = 1
"""The strength of saying nothing: adding a SHOULD asks for more, and adding a MAY for less."""


def key_words(text: str) -> tuple[str, ...]:
    """The key words in a text, each as MUST, MUST NOT, SHOULD, SHOULD NOT or MAY."""
    return tuple(_MEANINGS[word] for word in _ANY.findall(text.lower()))


def strength(words: Iterable[str]) -> int:
    """How strongly a sentence with these key words binds."""
    return max((_STRENGTHS.get(word, _STATEMENT) for word in words), default=_STATEMENT)


def shift(old: tuple[str, ...], new: tuple[str, ...]) -> tuple[str, str]:
    """Whether a requirement was reworded, strengthened, weakened or reversed, and how."""
    lost, gained = Counter(old) - Counter(new), Counter(new) - Counter(old)
    if lost and gained:
        how = f"changed from {' and '.join(lost)} to {' and '.join(gained)}"
    elif lost or gained:
        how = f"{'lost' if lost else 'gained'} a {' and a '.join(lost or gained)}"
    else:
        return "reworded", ""
    before = strength(lost) if lost or not old else _SILENCE
    after = strength(gained) if gained or not new else _SILENCE
    # A ban that becomes advice to do the thing is more than a weaker ban. MAY takes no side.
    sides = [{word.endswith("NOT") for word in words if word != "MAY"} for words in (lost, gained)]
    if before == after or (all(sides) and sides[0].isdisjoint(sides[1])):
        return "reversed", how
    return "strengthened" if after > before else "weakened", how
