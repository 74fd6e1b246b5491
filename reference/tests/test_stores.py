"""Folders, zip files and URLs. A failure is never taken for absence."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import shardref
from documents import counting, document, sharding, stored
from loopback import serving
from shardref import FolderStore, RemoteStore, StoreError

METADATA = document((4, 12), (4, 4), sharding((2, 2)))
VALUES = counting((4, 12))
VALUES[:, 8:] = 9
FILES = stored(METADATA, VALUES).store.values


@pytest.fixture(params=["memory", "folder", "zip", "file-url"])
def store(request, tmp_path):
    if request.param == "memory":
        return shardref.MemoryStore(FILES)
    if request.param == "zip":
        with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for key, data in FILES.items():
                archive.writestr(f"inside/{key}", data)
        return shardref.open_store(tmp_path / "a.zip" / "inside")
    shardref.create_array(tmp_path, METADATA).write(VALUES)
    return shardref.open_store(tmp_path if request.param == "folder" else tmp_path.as_uri())


def test_every_store_reads_and_lists(store):
    shard = FILES["c/0/1"]
    assert (shardref.open_array(store).read() == VALUES).all()
    assert sorted(store.keys("c/")) == ["c/0/0", "c/0/1"]
    assert store.get("c/0/1", 3, 4) == (shard[3:7], len(shard))
    assert store.get("c/0/1", -1000, 1000) == (shard, len(shard))
    assert store.get("c/0/1", 1000, 1) == (b"", len(shard))
    assert store.get("c/0/2", 0, 1) is None


def test_a_failed_replacement_leaves_the_old_shard_and_no_litter(tmp_path, monkeypatch):
    array = shardref.create_array(tmp_path, METADATA)
    array.write(VALUES)

    def half_written(path, data):
        path.touch()
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", half_written)
    with pytest.raises(StoreError, match="c/0/0: No space"):
        array.write(1, (0, 0))
    assert (array.read() == VALUES).all()
    assert sorted(FolderStore(tmp_path).keys()) == sorted(FILES)


@pytest.mark.parametrize("make", [Path.mkdir, lambda path: path.symlink_to("nowhere")])
def test_an_unreadable_shard_is_not_an_absent_one(tmp_path, make):
    array = shardref.create_array(tmp_path, METADATA)
    (tmp_path / "c" / "0").mkdir(parents=True)
    make(tmp_path / "c" / "0" / "0")
    with pytest.raises(StoreError, match="not a readable file"):
        array.read()


def test_what_is_not_an_array(tmp_path):
    (tmp_path / "bad.zip").write_text("no")
    for location, words in [
        (tmp_path, "holds no zarr.json"),
        (tmp_path / "bad.zip", "not a zip"),
        ("nothing://x", "nothing"),
    ]:
        with pytest.raises(StoreError, match=words):
            shardref.open_array(location)
    with pytest.raises(StoreError):
        list(RemoteStore(tmp_path.as_uri()).keys("../"))


def test_one_chunk_over_http_takes_two_requests():
    with serving(FILES) as (url, log):
        array = shardref.open_array(url)
        assert array.read((3, 7)) == VALUES[3, 7]
        assert log[1:] == [("GET", "c/0/1", "bytes=-68"), ("GET", "c/0/1", "bytes=24-31")]
        with pytest.raises(StoreError, match="only be read"):
            array.write(1)
        with pytest.raises(StoreError, match="cannot list"):
            list(array.store.keys())


@pytest.mark.parametrize("ranges", ["all", "no-suffix", "none"])
def test_servers_with_fewer_kinds_of_range(ranges):
    with serving(FILES, ranges) as (url, _):
        assert (shardref.open_array(url).read() == VALUES).all()
    with (
        serving({**FILES, "c/0/0": b""}, ranges) as (url, _),
        pytest.raises(shardref.DamagedDataError),
    ):
        shardref.open_array(url).read()


def test_a_denied_fetch_is_an_error():
    with serving(FILES, denied=["c/0/2"]) as (url, _), pytest.raises(StoreError, match="c/0/2"):
        shardref.open_array(url).read()


def test_a_url_without_obstore_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "obstore.store", None)
    with pytest.raises(StoreError, match="pip install obstore"):
        shardref.open_array("http://127.0.0.1:1/a")


def test_imports_run_one_way():
    code = "import shardref, sys; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"shardcheck", "zarr", "tensorstore", "numcodecs"} & set(loaded.stdout.split())
    for path in Path(shardref.__file__).with_name("core").rglob("*.py"):
        assert "shardref.access" not in path.read_text(), path
