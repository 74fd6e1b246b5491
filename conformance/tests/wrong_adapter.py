"""An adapter with the mistakes of some wrong codecs: wrong_adapter.py [NAME...]"""

import sys


def wrong(*names):
    """The arguments that run it."""
    return ["--", sys.executable, __file__, *names]


if __name__ == "__main__":
    from shardcheck.protocol.serving import serve
    from wrong_codecs import CATALOGUE, Plain

    serve(type("Mixture", tuple(CATALOGUE[name] for name in sys.argv[1:]) or (Plain,), {})())
