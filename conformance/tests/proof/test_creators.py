"""The `create` and `resize` cases pass right implementations, and catch wrong ones."""

import pytest

from running_in_process import not_passed, results_of
from wrong_codecs.creators import WRONG_CREATORS, Creator


def family(corpus, name):
    return [case for case in corpus.values() if case.family == name]


@pytest.mark.parametrize("name", ["create", "resize"])
def test_a_second_right_implementation_passes(corpus, name):
    assert not_passed(Creator(), family(corpus, name), corpus) == {}


@pytest.mark.parametrize("name", WRONG_CREATORS)
def test_each_wrong_creator_is_caught(corpus, name):
    codec = WRONG_CREATORS[name]
    results = (results_of(codec(), [case], corpus)[0] for case in family(corpus, codec.kind))
    failure = next(result for result in results if result.outcome == "fail")
    assert failure.reason in ("invalid-output", "wrong-data", "accepted")


def test_metadata_that_differs_is_named_with_both_values(corpus):
    results = results_of(
        WRONG_CREATORS["CreatesWithItsOwnLocation"](), family(corpus, "create"), corpus
    )
    failures = [result for result in results if result.outcome == "fail"]
    assert failures and all(result.level == "should" for result in failures)
    assert all(word in failures[0].detail for word in ("index_location", '"start"', '"end"'))
