"""Wrong codecs that work with an ordinary HTTP server, and give wrong values with another."""

import http.client

from wrong_codecs.plain import Plain, need

KIND = "servers"


class AnyErrorIsAbsence(Plain):
    """Takes every status of 400 or more, in reply to HEAD, for an absent shard."""

    kind = KIND

    def is_absent(self, reply):
        return reply.status >= 400


class NoLengthIsAbsence(Plain):
    """Takes a shard for absent if the reply to HEAD states no length."""

    kind = KIND

    def is_absent(self, reply):
        return super().is_absent(reply) or "Content-Length" not in reply.headers


class RedirectIsAbsence(Plain):
    """Follows no redirect, and takes one for an absent shard."""

    kind = KIND

    def is_absent(self, reply):
        return super().is_absent(reply) or reply.was_redirected


class FailedFetchIsFill(Plain):
    """Gives the fill value for a shard or chunk that it fails to fetch."""

    kind = KIND

    def remote_size(self, url):
        try:
            return super().remote_size(url)
        except OSError:
            return None

    def remote_range(self, url, offset, count):
        try:
            return super().remote_range(url, offset, count)
        except (ValueError, OSError, http.client.HTTPException) as error:
            raise ConnectionError from error

    def gather(self, blob, codecs, shape, coordinates):
        try:
            return super().gather(blob, codecs, shape, coordinates)
        except ConnectionError:
            return self.missing(len(coordinates))


class SizeFromContentRange(FailedFetchIsFill):
    """Needs a size in Content-Range and a Content-Length, and gives fill without them."""

    def wanted_part(self, reply, offset, count):
        int(reply.headers.get("Content-Range", "").partition("/")[2])
        int(reply.headers.get("Content-Length", ""))
        return super().wanted_part(reply, offset, count)


class TrustsAnyBody(Plain):
    """Takes the start of any body for the range that it asked for."""

    kind = KIND

    def wanted_part(self, reply, offset, count):
        return reply.body[:count]


class ShortBodyLeavesZeros(Plain):
    """Reads a body into a zeroed buffer, and does not count what arrives."""

    kind = KIND

    def body(self, reply):
        try:
            return reply.read()
        except http.client.IncompleteRead as error:
            return error.partial

    def wanted_part(self, reply, offset, count):
        return super().wanted_part(reply, offset, count).ljust(count, b"\0")


class SuffixMustBePartial(Plain):
    """Probes each shard with a suffix range, and takes any reply but 206 for absence."""

    kind = KIND

    def remote_size(self, url):
        is_there = self.fetch("GET", url, Range="bytes=-1").status == 206
        return super().remote_size(url) if is_there else None


def _absent_when(what, condition):
    class Codec(Plain):
        __doc__ = f"Takes a shard for absent if {what}."
        kind = KIND

        def is_absent(self, reply):
            return super().is_absent(reply) or condition(reply)

    return Codec


UnauthorizedIsAbsence = _absent_when("the status is 401", lambda reply: reply.status == 401)
ErrorBehindRedirectIsAbsence = _absent_when(
    "a redirect leads to an error", lambda reply: reply.was_redirected and reply.status >= 400
)
ZeroLengthIsAbsence = _absent_when(
    "HEAD succeeds with a length of 0",
    lambda reply: reply.status == 200 and reply.headers.get("Content-Length") == "0",
)


class RetryForgetsRange(Plain):
    """Tries a failed GET again without its range, and takes the start of what comes."""

    kind = KIND

    def remote_range(self, url, offset, count):
        try:
            return super().remote_range(url, offset, count)
        except (ValueError, http.client.IncompleteRead):
            reply = self.fetch("GET", url)
            need(reply.status == 200, "the second try failed too")
            return reply.body[:count]
