"""One library's results and diagnosed causes: making them, and loading them from their folder."""

import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from shardcheck.cases.case import Case, Level
from shardcheck.cases.filters import with_twins
from shardcheck.cases.load import load_cases
from shardcheck.errors import ShardcheckError
from shardcheck.files import read_json
from shardcheck.peers import command_of
from shardcheck.results.report import Harm, ImplementationReport, Result, read_report
from shardcheck.schemas import convert

RUN, DIAGNOSIS, EXAMPLES = "run.json", "diagnosis.json", "examples"


@dataclass(frozen=True, eq=False)
class Cause:
    """A cause of some failures. A failure with no diagnosis stands as a cause of its own."""

    title: str
    harm: Harm
    level: Level
    clauses: list[str]
    failures: list[Result]
    example: Case
    control: str | None
    """The id of a case that passes, and differs from the example as little as possible."""
    download: list[Case]
    """The example and the control, with the cases that their verdicts depend on."""


@dataclass(frozen=True)
class Library:
    """A column of the matrix."""

    name: str
    """The built-in adapter's name, which is safe in the name of a file."""
    report: ImplementationReport
    causes: list[Cause]
    is_complete: bool


class _Cause(TypedDict):
    title: str
    harm: Harm
    level: Level
    clauses: list[str]
    example: str
    control: str | None
    cases: list[str]


class _Causes(TypedDict):
    version: str
    causes: list[_Cause]


class _Diagnosis(TypedDict):
    implementations: tuple[_Causes]


def is_installed(name: str) -> bool:
    """Whether a peer's adapter starts. With no input, it then ends at once."""
    try:
        return subprocess.run(command_of(name), input=b"", capture_output=True).returncode == 0
    except ShardcheckError:
        return False


def measure(name: str, folder: Path, options: Sequence[str], seconds: float) -> None:
    """Make those of a peer's files that its folder does not hold yet."""
    diagnose = ["diagnose", "--out", str(folder / EXAMPLES), "--time", str(seconds)]
    for file, command in ((RUN, ["run"]), (DIAGNOSIS, diagnose)):
        if not (folder / file).exists():
            print(f"shardcheck {command[0]} {name}", file=sys.stderr)
            arguments = [*command, name, "--json", str(folder / file), *options]
            argv = [sys.executable, "-m", "shardcheck", *arguments]
            if subprocess.call(argv, stdout=subprocess.DEVNULL) not in (0, 1):
                (folder / file).unlink(missing_ok=True)  # It may hold only a part of the work.
                raise ShardcheckError(f"could not {command[0]} {name}")


def load(name: str, folder: Path, corpus: dict[str, Case]) -> Library:
    """A peer, from the files that `measure` made."""
    run = read_report(folder / RUN)
    report = run.implementations[0]
    content = convert(read_json(folder / DIAGNOSIS), _Diagnosis, folder / DIAGNOSIS, "diagnosis")
    (diagnosis,) = content["implementations"]
    if diagnosis["version"] != report.version:
        raise ShardcheckError(f"the files in {folder} are of different versions of {name}")
    failures = {result.case: result for result in report.results if result.outcome == "fail"}
    saved = {case.id: case for case in load_cases(folder / EXAMPLES)} if diagnosis["causes"] else {}
    if absent := [case for case in failures if case not in corpus]:
        raise ShardcheckError(f"{folder / RUN} has the case {absent[0]}, which the corpus has not")

    def cause_of(entry: _Cause, cases: dict[str, Case]) -> Cause:
        chosen = [cases[name] for name in (entry["example"], entry["control"]) if name]
        return Cause(
            *(entry["title"], entry["harm"], entry["level"], entry["clauses"]),
            failures=[failures[case] for case in entry["cases"] if case in failures],
            example=chosen[0],
            control=entry["control"],
            download=with_twins(chosen, list(cases.values())),
        )

    explained = {case for entry in diagnosis["causes"] for case in entry["cases"]}
    causes = [cause_of(entry, saved) for entry in diagnosis["causes"]]
    causes += [cause_of(_alone(failures[c]), corpus) for c in failures if c not in explained]
    return Library(name, report, causes, run.complete)


def _alone(failure: Result) -> _Cause:
    return _Cause(
        title=f"No cause was found for the failure of {failure.case}",
        harm=failure.harm or "crash",
        level=failure.level,
        clauses=failure.clauses,
        example=failure.case,
        control=None,
        cases=[failure.case],
    )
