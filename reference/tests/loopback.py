"""A small HTTP server with a choice of shortcomings."""

import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serving(files, ranges="all", denied=()):
    """Yields the URL and the log of (method, key, range). `ranges` is all, no-suffix or none."""
    log = []

    class Handler(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def do_GET(self):
            key, wanted = self.path.lstrip("/"), self.headers.get("Range")
            log.append((self.command, key, wanted))
            status, body, headers = self.answer(key, wanted)
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        do_HEAD = do_GET  # noqa: N815

        def answer(self, key, wanted):
            if key in denied or key not in files:
                return 403 if key in denied else 404, b"", {}
            data = files[key]
            if not wanted or ranges == "none":
                return 200, data, {}
            first, last = re.fullmatch(r"bytes=(\d*)-(\d*)", wanted).groups()
            span = (
                range(len(data))[int(first) : int(last) + 1]
                if first
                else range(len(data))[-int(last) :]
            )
            if not span or (not first and ranges == "no-suffix"):
                return 416, b"", {}
            return (
                206,
                data[span.start : span.stop],
                {"Content-Range": f"bytes {span.start}-{span[-1]}/{len(data)}"},
            )

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", log
        finally:
            server.shutdown()
