"""Running cases against a library in the test's own process."""

from shardcheck.adapters.implementations import of_library
from shardcheck.runner.engine import Options, run


def results_of(library, cases, corpus):
    report = run([of_library(library)], list(cases), list(corpus.values()), Options()).report
    return report.implementations[0].results


def not_passed(library, cases, corpus):
    results = results_of(library, cases, corpus)
    assert results
    return {result.case: result.detail for result in results if result.outcome != "pass"}
