"""A loopback HTTP server for cases' stores, which counts what is fetched."""

import asyncio
import threading
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

from shardcheck.audit.arrays import looks_like_a_shard
from shardcheck.cases.case import Cost


@dataclass
class Mount:
    """One served group, and the requests for its array's shards."""

    folder: Path
    url: str
    requests: int = 0
    bytes: int = 0

    @property
    def cost(self) -> Cost:
        """So far."""
        return Cost(self.requests, self.bytes)


class StoreServer:
    """GET and HEAD, with single, suffix and unsatisfiable ranges, and 404 for absent keys."""

    def __init__(self) -> None:
        self._mounts: dict[str, Mount] = {}
        self._loop = asyncio.new_event_loop()
        application = web.Application()
        application.router.add_get("/{mount}/{key:.*}", self._serve)
        application.on_response_prepare.append(self._count)
        self._runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
        self._loop.run_until_complete(self._runner.setup())
        self._loop.run_until_complete(web.TCPSite(self._runner, "127.0.0.1", 0).start())
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def mount(self, name: str, folder: Path) -> Mount:
        """Serve a folder under a name."""
        url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/{name}"
        self._mounts[name] = Mount(folder.resolve(), url)
        return self._mounts[name]

    def close(self) -> None:
        """Stop serving."""
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _serve(self, request: web.Request) -> web.StreamResponse:
        mount, key = self._mounts.get(request.match_info["mount"]), request.match_info["key"]
        path = (mount.folder / key).resolve() if mount and "\0" not in key else None
        if not mount or not path or mount.folder not in path.parents or not path.is_file():
            return web.Response(status=404)
        if "," in request.headers.get("Range", ""):
            # A server may ignore a request for several ranges, but aiohttp would answer 416.
            return web.Response(body=path.read_bytes())
        return web.FileResponse(path)

    async def _count(self, request: web.Request, response: web.StreamResponse) -> None:
        mount = self._mounts.get(request.match_info.get("mount", ""))
        if mount and looks_like_a_shard(request.match_info["key"].partition("/")[2]):
            mount.requests += 1
            if request.method == "GET" and response.status < 300:
                mount.bytes += response.content_length or 0
