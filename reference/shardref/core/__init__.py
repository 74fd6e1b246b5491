"""The format itself: bytes and arrays in, bytes and arrays out, and no I/O.

To port the codec, read in this order:

    codecs/sharding.py   the codec: cut a shard into inner chunks, and join them again
    codecs/index.py      the shard index
    chain.py             how codecs compose, which is all that nesting takes
    grids.py             chunk grids, outside a shard and inside it
    metadata.py          zarr.json, with codecs/parsing.py for its lists of codecs

Names in brackets, such as [sharding.entry], are clauses: `shardcheck explain` describes them.
"""
