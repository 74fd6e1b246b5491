"""Measuring `diagnose` on mixtures of wrong codecs, where the true causes are known."""

import random
from collections import Counter

from running_in_process import results_of
from shardcheck.adapters.implementations import of_library
from shardcheck.recipes.build import build
from shardcheck.runner.engine import Options, run
from shardcheck.tools.diagnose.api import diagnose
from shardcheck.tools.diagnose.titles import title_of
from wrong_codecs import CATALOGUE, Plain


def mixture(seed):
    """Two to four wrong codecs that declare what `Plain` does, so that they meet the same cases."""
    usual = Plain().identity.capabilities
    names = [
        name
        for name, codec in sorted(CATALOGUE.items())
        if codec().identity.capabilities.missing(usual.features) == []
        and not codec().identity.capabilities.lacks
    ]
    generator = random.Random(seed)
    while True:
        chosen = generator.sample(names, generator.randint(2, 4))
        try:
            return chosen, type("Mixture", tuple(CATALOGUE[name] for name in chosen), {})
        except TypeError:  # One of them is another's base.
            continue


def sample(corpus, seed, share=0.25):
    """A seeded share of the corpus, less its large cases, which keeps a mixture to seconds."""
    return [
        case
        for case in corpus.values()
        if case.family not in ("scale", "thresholds")
        and not {"values-by-rule", "huge-file"} & set(case.tags)
        and random.Random(f"{case.id}{seed}").random() < share
    ]


def failing(codec, cases, corpus):
    return {
        result.case for result in results_of(codec(), cases, corpus) if result.outcome == "fail"
    }


def measure(seed, cases, corpus, say=lambda line: None):
    """The counts behind the four figures in docs/proof.md, for one mixture."""
    names, mixed = mixture(seed)
    alone = {name: type(name, (CATALOGUE[name],), {"spec": mixed.spec}) for name in names}
    library = of_library(mixed())
    (report,) = run([library], cases, list(corpus.values()), Options()).report.implementations
    diagnosis = diagnose(library, report, corpus, Options())

    failed = [corpus[result.case] for result in diagnosis.failures]
    produced = {name: failing(codec, failed, corpus) for name, codec in alone.items()}
    sharers = Counter(case for found in produced.values() for case in found)
    own = {name: {case for case in found if sharers[case] == 1} for name, found in produced.items()}
    counts = Counter(
        failures=len(failed),
        cases=len(cases),
        experiments=diagnosis.experiments,
        causes=len(diagnosis.causes),
        unexplained=len(diagnosis.unexplained),
    )
    assigned = {name: set() for name in names}
    say(f"seed {seed}: {', '.join(f'{name} {len(own[name])}' for name in names)}; {dict(counts)}")
    for cause in diagnosis.causes:
        example = build(cause.example.definition)
        culprits = [name for name, codec in alone.items() if failing(codec, [example], corpus)]
        counts["pure"] += len(culprits) == 1
        for name in culprits:
            assigned[name] |= set(cause.failures)
        say(f"  {culprits} {len(cause.failures)} {title_of(cause)}")
    for name in (name for name in names if own[name]):
        counts.update(
            observable=1,
            found=bool(assigned[name]),
            own=len(own[name]),
            assigned=len(own[name] & assigned[name]),
        )
        if missed := sorted(own[name] - assigned[name]):
            say(f"  MISSED {name}: {len(missed)} of {len(own[name])}, such as {missed[:3]}")
    return counts


def figures(counts):
    return {
        "faults that get a cause": counts["found"] / counts["observable"],
        "examples of exactly one fault": counts["pure"] / counts["causes"],
        "causes for each fault": counts["causes"] / counts["observable"],
        "failures assigned to their fault": counts["assigned"] / counts["own"],
    }
