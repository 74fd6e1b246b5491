"""Never blame what the specification allows, and never pass what it forbids."""

import json
from pathlib import Path

import numpy as np
import pytest

import shardref
from running_in_process import not_passed, results_of
from shardcheck.corpus import FAMILIES
from shardcheck.peers.reference_adapter import Reference
from shardref import Layout
from wrong_codecs import CATALOGUE, READERS, WRITERS, Plain

CAUGHT_BY = json.loads((Path(__file__).parents[1] / "wrong_codecs" / "caught_by.json").read_text())


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("library", [Reference, Plain])
def test_right_implementations_pass_everything(corpus, library, family):
    assert not_passed(library(), (c for c in corpus.values() if c.family == family), corpus) == {}


def test_a_right_implementation_of_1_0_passes_too(corpus):
    clipped = [case for case in corpus.values() if "clipped" in case.tags]
    assert not_passed(Reference("1.0"), clipped, corpus) == {}


@pytest.mark.parametrize("name", CATALOGUE)
def test_each_wrong_codec_is_caught(corpus, name):
    """caught_by.json saves searching: add a case that fails a new codec there."""
    (result,) = results_of(CATALOGUE[name](), [corpus[CAUGHT_BY[name]]], corpus)
    assert result.outcome == "fail" and "in the adapter" not in result.detail


def test_the_catalogue_is_broad():
    assert len(READERS) >= 50 and len(WRITERS) >= 15
    assert len({codec.kind for codec in CATALOGUE.values()}) >= 23
    assert all(codec.__doc__ and codec.kind for codec in CATALOGUE.values())


class OddButLegal(Reference):
    """Leaves gaps, stale and shared bytes, stored fill and a lock file, and respells zarr.json."""

    def open(self, location):
        layout = Layout(
            "unordered", 7, (3, 1, 2), append_only=True, share_bytes=True, store_fill=True
        )
        return shardref.open_array(location, version="1.1-draft", layout=layout, threads=1)

    def write(self, array, selection, values):
        super().write(array, selection, values)
        document = {"attributes": {}, "storage_transformers": [], **json.loads(array.document)}
        array.store.set("zarr.json", json.dumps(document, sort_keys=True).encode())
        array.store.set("c.lock", b"")


class Appending(Plain):
    """Never rewrites a byte but for an index at the start."""

    def assemble(self, old, chunks, configuration, counts):
        if old is None:
            return super().assemble(old, chunks, configuration, counts)
        (index, (first, _)), data = (
            self.load_index(old, configuration, counts),
            bytearray(old.read()),
        )
        before, index = self.old_chunks(old, configuration, counts), index.copy()
        index[[number for number in before if number not in chunks]] = 2**64 - 1
        for number in (n for n in chunks if chunks[n] != before.get(n)):
            index[number] = len(data), len(chunks[number])
            data += chunks[number]
        encoded = self.dump_index(index, first, configuration, counts)
        return encoded + bytes(data[first:]) if first else bytes(data) + encoded


@pytest.mark.parametrize("library", [OddButLegal, Appending])
def test_a_writers_free_choices_are_never_blamed(corpus, library):
    writes = (c for c in corpus.values() if "write" in c.tags and c.family != "scale")
    assert not_passed(library(), writes, corpus) == {}


class RefusesAll(Reference):
    def open(self, location):
        raise shardref.UnsupportedError("no")


class AcceptsAll(Plain):
    def open(self, location):
        return location

    def read(self, array, selection):
        return np.zeros(1)


def test_a_refusal_counts_only_if_its_twin_passes(corpus):
    case = [corpus["metadata/unknown-member"]]
    ((refused,), (accepted,)) = (
        results_of(one(), case, corpus) for one in (RefusesAll, AcceptsAll)
    )
    assert (refused.outcome, accepted.reason) == ("skipped", "accepted")
    assert "metadata/valid-plain failed" in refused.detail


def test_either_takes_an_error_but_not_wrong_data(corpus):
    case = [corpus["codecs/zstd-two-frames"]]
    outcomes = [results_of(one(), case, corpus)[0].outcome for one in (RefusesAll, AcceptsAll)]
    assert outcomes == ["pass", "fail"]


def test_a_panic_is_no_refusal(corpus):
    class Panic(BaseException):
        pass

    for error in (Panic, MemoryError):

        class Panics(Plain):
            def verify(self, data, error=error):
                raise error

        assert (
            results_of(Panics(), [corpus["damage/cut-short-at-end"]], corpus)[0].reason == "crash"
        )


def test_a_should_failure_counts_only_with_strict(run, broken):
    arguments = ["-k", "layout/shared-bytes-at-start"]
    run(*arguments, *broken("refuse"))
    run(*arguments, "--strict", *broken("refuse"), status=1)


def test_spec_overrides_what_is_declared(run):
    _, results = run("reference", "--spec", "1.0", "-k", "clipping/twelve-by-five", status=1)
    assert results["clipping/twelve-by-five"]["reason"] == "accepted"


@pytest.mark.slow
def test_every_case_fails_some_wrong_codec(corpus):
    libraries, idle = [codec() for codec in CATALOGUE.values()], []
    for case in corpus.values():
        culprit = next(
            (one for one in libraries if results_of(one, [case], corpus)[0].outcome == "fail"), None
        )
        if culprit is None:
            idle.append(case.id)
        else:
            libraries.sort(key=lambda one, culprit=culprit: one is not culprit)
    assert idle == []


def test_a_refused_write_may_not_destroy_what_it_did_not_select(corpus):
    class Wipes(Reference):
        def write(self, array, selection, values):
            array.store.set("c/0", None)
            raise shardref.RequestError("nothing to write")

    assert results_of(Wipes(), [corpus["update/empty-range"]], corpus)[0].reason == "wrong-data"


def test_a_lock_file_is_no_part_of_an_array(corpus):
    class Locks(Reference):
        def open(self, location):
            Path(location, ".lock").touch()
            return super().open(location)

    assert (
        not_passed(Locks(), [corpus["index/baseline"], corpus["metadata/unknown-member"]], corpus)
        == {}
    )
