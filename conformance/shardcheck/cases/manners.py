"""Manners: ways in which real HTTP servers are less helpful than the RFC's ordinary one.

A case may name one manner. The harness's server then shows it for shards, but not for zarr.json.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from shardcheck.protocol.http import FileReply, FileRequest, answer, part_of_file, whole_file

OUTAGE_SECONDS = 0.5
"""How long a temporary manner lasts for each shard, so that a client that retries can finish."""
ERRORS = (400, 401, 403, 406, 408, 409, 412, 429, 451, 500, 501, 502, 503, 504)
"""Statuses that do not say that a file is absent."""

Change = Callable[[FileRequest, FileReply], FileReply]


@dataclass(frozen=True)
class Manner:
    """Which requests are treated differently, and how their ordinary reply is changed."""

    what: str
    applies: Callable[[FileRequest], bool]
    change: Change
    is_temporary: bool = False


def _any(request: FileRequest) -> bool:
    return True


def _head(request: FileRequest) -> bool:
    return request.method == "HEAD"


def _get(request: FileRequest) -> bool:
    return request.method == "GET"


def _range(request: FileRequest) -> bool:
    return answer(request).status == 206


def _suffix(request: FileRequest) -> bool:
    return (request.range or "").startswith("-")


def _status(status: int | None, **headers: str) -> Change:
    return lambda request, reply: FileReply(status, {"Content-Length": "0", **headers})


def _without(*names: str, **added: str) -> Change:
    def change(request: FileRequest, reply: FileReply) -> FileReply:
        kept = {name: value for name, value in reply.headers.items() if name not in names}
        return replace(reply, headers=kept | added)

    return change


def _whole(request: FileRequest, reply: FileReply) -> FileReply:
    return whole_file(request)


def _unknown_size(request: FileRequest, reply: FileReply) -> FileReply:
    stated = reply.headers["Content-Range"].partition("/")[0]
    return replace(reply, headers={**reply.headers, "Content-Range": f"{stated}/*"})


def _shorter(request: FileRequest, reply: FileReply) -> FileReply:
    return part_of_file(request, reply.body[: max(len(reply.body) // 2, 1)])


def _wider(request: FileRequest, reply: FileReply) -> FileReply:
    start, stop = reply.body.start, reply.body.stop
    return part_of_file(request, range(request.size)[max(start - 6, 0) : stop + 6])


def _shifted(request: FileRequest, reply: FileReply) -> FileReply:
    shift = min(reply.body.start, 2)
    return part_of_file(request, range(reply.body.start - shift, reply.body.stop - shift))


def _cut(request: FileRequest, reply: FileReply) -> FileReply:
    return replace(reply, body=reply.body[: len(reply.body) // 2])


def _cut_unmeasured(request: FileRequest, reply: FileReply) -> FileReply:
    return _cut(request, _without("Content-Length")(request, reply))


def _moved(request: FileRequest, reply: FileReply) -> FileReply:
    return _status(307, Location=f"{request.target}?moved")(request, reply)


def _shard_number(request: FileRequest) -> int:
    """The last number in the key, which lets one case try something else on each shard."""
    return int(re.findall("[0-9]{1,9}", f"0/{request.target.partition('?')[0]}")[-1])


def _other_error(request: FileRequest, reply: FileReply) -> FileReply:
    return _status(ERRORS[_shard_number(request) % len(ERRORS)])(request, reply)


def _once(manner: Manner) -> Manner:
    """A client that tries again then succeeds, and shows what it makes of the two replies."""
    return Manner(
        manner.what.removesuffix(" for a while") + ", but for only one of a shard's first 3 GETs",
        lambda request: (
            _get(request)
            and request.earlier_gets == _shard_number(request) % 3
            and manner.applies(request)
        ),
        manner.change,
    )


def _redirected(manner: Manner) -> Manner:
    def change(request: FileRequest, reply: FileReply) -> FileReply:
        return (manner.change if "?" in request.target else _moved)(request, reply)

    return replace(manner, what=f"redirects, and then {manner.what}", change=change)


def _later(manner: Manner) -> Manner:
    """An error in fetching the index would hide what a client does about one in a chunk."""
    return replace(
        manner,
        what=f"{manner.what}, but only after a shard's first GET",
        applies=lambda request: (
            _get(request) and request.earlier_gets > 0 and manner.applies(request)
        ),
    )


_CHUNKED = _without("Content-Length", **{"Transfer-Encoding": "chunked"})
MANNERS = {
    "no-content-range": Manner(
        "sends 206 with no Content-Range", _range, _without("Content-Range")
    ),
    "unknown-size": Manner("gives * as the size in Content-Range", _range, _unknown_size),
    "no-length-on-head": Manner("answers HEAD with no length", _head, _without("Content-Length")),
    "zero-length-on-head": Manner("answers HEAD with a length of 0", _head, _status(200)),
    "head-not-allowed": Manner("answers HEAD with 405", _head, _status(405, Allow="GET")),
    "head-forbidden": Manner("answers HEAD with 403, as for a signed URL", _head, _status(403)),
    "suffix-ignored": Manner("answers a suffix range with the whole file", _suffix, _whole),
    "suffix-refused": Manner("answers a suffix range with 416", _suffix, _status(416)),
    "ranges-ignored": Manner("answers every range with the whole file", _range, _whole),
    "shorter-range": Manner("sends half of each range, and says so", _range, _shorter),
    "wider-range": Manner("sends more than each range, and says so", _range, _wider),
    "shifted-range": Manner("sends a range that starts too early, and says so", _range, _shifted),
    "range-refused": Manner("answers every range with 416", _range, _status(416)),
    "chunked": Manner("sends bodies in chunks, with no length", _get, _CHUNKED),
    "redirect": Manner("redirects with 307", lambda request: "?" not in request.target, _moved),
    "forbidden": Manner("answers 403 for a shard that exists", _any, _status(403)),
    "no-content": Manner("answers GET with 204", _get, _status(204)),
    "unavailable": Manner("answers 503 for a while", _any, _status(503), True),
    "too-many-requests": Manner("answers 429 for a while", _any, _status(429), True),
    "each-error": Manner(
        "answers each shard with another error status for a while", _any, _other_error, True
    ),
    "get-fails": Manner(
        "answers GET, but not HEAD, with 500 for a while", _get, _status(500), True
    ),
    "dropped": Manner("closes the connection with no reply for a while", _any, _status(None), True),
    "cut-body": Manner("closes the connection in mid-body for a while", _get, _cut, True),
    "cut-body-no-length": Manner(
        "sends half of a range and no length for a while", _range, _cut_unmeasured, True
    ),
}
MANNERS |= {
    f"later-{name}": _later(MANNERS[name])
    for name in (
        *(
            "ranges-ignored",
            "shorter-range",
            "wider-range",
            "shifted-range",
            "range-refused",
            "forbidden",
        ),
        *("no-content", "unavailable", "each-error", "dropped", "cut-body", "cut-body-no-length"),
    )
}
MANNERS |= {f"{name}-once": _once(MANNERS[name]) for name in ("cut-body", "unavailable")}
MANNERS["redirect-to-each-error"] = _redirected(MANNERS["each-error"])
