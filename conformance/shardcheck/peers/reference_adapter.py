"""shardref itself."""

from importlib.util import find_spec
from typing import Any

import shardref
from shardcheck.protocol.data import Values
from shardcheck.protocol.identity import FEATURES, Capabilities, Identity
from shardcheck.protocol.selections import Selection, arguments
from shardcheck.protocol.serving import Library
from shardcheck.version import __version__
from shardref.core.versions import LATEST


class Reference(Library):
    """Only its typed errors count as refusals."""

    refusals = (shardref.ShardrefError,)

    def __init__(self, spec: str = LATEST) -> None:
        features = [feature for feature in FEATURES if feature != "http" or find_spec("obstore")]
        self.identity = Identity("reference", __version__, Capabilities(spec, features))

    def open(self, location: str) -> Any:
        return shardref.open_array(location, version=self.identity.capabilities.spec, threads=1)

    def read(self, array: Any, selection: Selection) -> Any:
        return array.read(**arguments(selection))

    def write(self, array: Any, selection: Selection, values: Values) -> None:
        array.write(values, **arguments(selection))
