"""Writing the corpus to a folder, and saying how a folder differs from it."""

from collections.abc import Collection, Iterator
from pathlib import Path

from shardcheck.adapters.implementations import of_library
from shardcheck.cases.case import Case
from shardcheck.cases.diff import differences
from shardcheck.cases.filters import Filter, with_twins
from shardcheck.cases.format import CASE_FILE, CaseFile, digest
from shardcheck.cases.load import MANIFEST, built_in_folder, case_files, load_case, read_manifest
from shardcheck.cases.save import remove_unlisted, save_cases, save_manifest
from shardcheck.corpus import definitions
from shardcheck.errors import ShardcheckError
from shardcheck.files import read_text, write_text
from shardcheck.peers.reference_adapter import Reference
from shardcheck.recipes.build import Definition, build_with_twins, possible_ids
from shardcheck.runner.engine import Options, run
from shardcheck.runner.interrupts import uninterrupted
from shardcheck.schemas import schema_text
from shardref import VERSIONS, ShardrefError

_SCHEMA = "case.schema.json"


def write_corpus(root: Path, chosen: Filter) -> tuple[int, int]:
    """Write the cases that differ from what is there. Returns how many, and of how many."""
    corpus = [case for one in _needed(chosen) for case in build_with_twins(one)]
    cases, by_id = _with_companions(chosen, corpus), {case.id: case for case in corpus}
    if root.suffix.lower() == ".zip":
        save_cases(cases, root, replace=False)
        return len(cases), len(cases)
    read_manifest(root)  # Refuses one that is not ours, before anything is written.
    # Leaving equal cases alone keeps another zlib from rewriting them.
    changed = [
        case
        for case in cases
        if not (old := _stored(root, case.id)) or differences(old, case, by_id)
    ]
    with uninterrupted():  # Cases without their manifest would be refused or go unchecked.
        if changed:
            save_cases(changed, root, replace=True)
        ids = _corpus_ids(by_id)
        remove_unlisted(ids, root)
        save_manifest([name for name in ids if (root / name / CASE_FILE).is_file()], root)
        write_text(root / _SCHEMA, schema_text(CaseFile))
        if not (root / "README.md").exists():
            write_text(root / "README.md", read_text(built_in_folder() / "README.md"))
    return len(changed), len(cases)


def check_corpus(root: Path, chosen: Filter) -> tuple[list[str], bool]:
    """What differs, in words, and whether nothing does."""
    if not root.is_dir():
        raise ShardcheckError(f"{root} is not a folder")
    corpus: dict[str, Case] = {}
    lines = []
    for definition in _needed(chosen):
        try:
            corpus |= {case.id: case for case in build_with_twins(definition)}
        except (ShardcheckError, ShardrefError) as error:  # A changed reference can refuse one.
            lines.append(f"{definition.id}: can no longer be built: {error}")
    cases, hashes = list(corpus.values()), read_manifest(root)
    cases = _with_companions(chosen, cases)
    for case in cases:
        if (old := _stored(root, case.id)) is None:
            lines.append(f"{case.id}: is missing or unreadable")
        elif found := differences(old, case, corpus):
            lines.append(f"{case.id}: {'; '.join(found)}")
        elif hashes.get(case.id) != digest(case_files(root / case.id)):
            lines.append(f"{case.id}: does not match its hash in {MANIFEST}")
    present = {
        *hashes,
        *(f"{p.parent.parent.name}/{p.parent.name}" for p in root.glob(f"*/*/{CASE_FILE}")),
    }
    lines += [
        f"{name}: is not in the corpus" for name in sorted(present - set(_corpus_ids(corpus)))
    ]
    if not (root / _SCHEMA).is_file() or read_text(root / _SCHEMA) != schema_text(CaseFile):
        lines.append(f"{_SCHEMA}: is missing or out of date")
    if not lines:
        return [f"All {len(cases)} cases match."], True
    stored = [old for name in sorted(present) if (old := _stored(root, name))]
    return [*lines, "", f"{len(lines)} differences.", *_compatibility(stored)], False


def _needed(chosen: Filter) -> list[Definition]:
    """The definitions that a filter may choose cases from, and those of their companions."""
    named: set[str] = set()
    needed = []
    for one in reversed(definitions()):  # A twin or control comes before its case.
        if any(name in named or chosen.may_choose(name) for name in possible_ids(one)):
            needed.append(one)
            named |= {name for name in (one.twin, one.control) if isinstance(name, str)}
    return needed[::-1] or definitions()


def _corpus_ids(built: Collection[str]) -> list[str]:
    """The ids in order. For a definition that was not built, any that it might have."""
    defined = {one.id for one in definitions()}
    return [
        name
        for one in definitions()
        for name in possible_ids(one)
        if name == one.id or (name not in defined and (name in built or one.id not in built))
    ]


def _with_companions(chosen: Filter, corpus: list[Case]) -> list[Case]:
    """The runner can rebuild a control, so one that is newer than `--as-of` is left out."""
    return Filter(as_of=chosen.as_of).matches(with_twins(chosen.matches(corpus), corpus))


def _stored(root: Path, name: str) -> Case | None:
    try:
        return load_case(root / name, case_files(root / name), check=False)
    except (OSError, KeyError, ValueError, ShardcheckError):
        return None


def _compatibility(stored: list[Case]) -> Iterator[str]:
    """A change is compatible with a version if the data that was valid under it still works."""
    for version in (version.name for version in VERSIONS):
        valid = [
            c
            for c in stored
            if version in c.versions and c.versions[version].valid and "http" not in c.needs
        ]
        if not valid:
            continue
        report = run([of_library(Reference(version))], valid, valid, Options()).report
        failed = [
            result for result in report.implementations[0].results if result.outcome == "fail"
        ]
        if not failed:
            yield f"Compatible with {version}: the reference passes its {len(valid)} valid cases."
            continue
        misread = sum(bool(result.wrong_values) for result in failed)
        yield (
            f"NOT compatible with {version}: the reference fails {len(failed)} of its"
            f" {len(valid)} valid cases ({misread} with wrong values), such as {failed[0].case}."
        )
