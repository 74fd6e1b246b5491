"""The format itself: bytes and arrays in, bytes and arrays out, and no I/O.

To port the codec, read these files in this order. Each relies only on terms from those before it,
or defines its own. docs/tour.md follows one small shard byte by byte.

The codec
    representation.py       what a codec is told about an array: shape, data type, fill value
    codecs/sharding.py      cut a shard into inner chunks, and join them again
    codecs/index.py         the shard index, and the rule for one entry
    grids.py                chunk grids, outside a shard and inside it
    codecs/interfaces.py    the three kinds of codec
    chain.py                how codecs compose, which is all that nesting takes

The codecs that a shard uses
    codecs/bytes.py, codecs/crc32c.py               enough for most indexes
    codecs/transpose.py, codecs/compressors.py, codecs/vlen_utf8.py

The array around the shards
    metadata.py             zarr.json
    codecs/parsing.py       its lists of codecs
    data_types.py           elements and fill values, with floats.py for a float's fill value
    keys.py                 the name under which each shard is stored
    versions.py             what differs between versions of the specification
    ../access/arrays.py     reading and writing an array, one shard at a time

Optional: reading and updating a part of a shard, with the same results as the plain codec
    ../access/reading.py, ../access/writing.py

A port needs no copy of documents.py (JSON helpers), errors.py, limits.py, registry.py or
orders.py (the orders in which a writer may choose to store chunks).

Five type names recur. `Shape` and `Position` are tuples of integers with one entry for each axis.
`Values` is an array of elements, `Bytes` is a byte string, and `Json` is any parsed JSON.

A name in brackets, such as [sharding.entry], is a clause: one rule of the specification. Its first
word names the page, and `shardcheck explain sharding.entry` gives the rule and its section. The
pages are at https://zarr-specs.readthedocs.io/en/latest/specs.html.
"""
