"""The catalogue of wrong codecs. Each is `Plain` with one plausible mistake."""

from wrong_codecs import combinations, metadata, readers, writers
from wrong_codecs.plain import Plain


def _codecs_in(*modules):
    return {
        name: codec
        for module in modules
        for name, codec in vars(module).items()
        if isinstance(codec, type) and issubclass(codec, Plain) and codec.kind
    }


READERS = _codecs_in(readers, metadata)
WRITERS = _codecs_in(writers)
CATALOGUE = {**READERS, **WRITERS, **_codecs_in(combinations)}
