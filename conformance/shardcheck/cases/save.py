"""Writing cases, so that a failed or interrupted run leaves nothing half-written."""

import re
import secrets
import shutil
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from shardcheck.cases.case import CORPUS_VERSION, Case
from shardcheck.cases.format import CASE_FILE, digest, to_files
from shardcheck.cases.load import MANIFEST, MANIFEST_FORMAT, case_files, read_manifest
from shardcheck.cases.stores import write_files
from shardcheck.errors import ShardcheckError
from shardcheck.files import LITTER, write_text

_MARKERS = (CASE_FILE, "group.json")
"""The files by which a folder is known to be one that shardcheck wrote."""
_OURS = re.compile(r"(case|group|damage)\.json|(array|group)\.zarr|values-\d+\.bin|reproduce\.py")
"""All that shardcheck ever puts directly into such a folder."""


def save_cases(cases: Sequence[Case], root: Path, *, replace: bool) -> None:
    """Write each case to `root/family/name`, or all into `root` if that is named as a zip."""
    save_folders({case.id: to_files(case) for case in cases}, root, replace=replace)


def save_folders(folders: Mapping[str, Mapping[str, bytes]], root: Path, *, replace: bool) -> None:
    """Write the files of each case or made group under its id, all of them or none."""
    is_zip = root.suffix.lower() == ".zip"
    for target in [root] if is_zip else [root / name for name in folders]:
        if target.exists() and not replace:
            raise ShardcheckError(f"{target} exists already; pass --force to replace it")
        if target.exists() and not _holds_only_cases(target):
            raise ShardcheckError(f"{target} is not replaced, since it holds more than cases")
    try:
        if is_zip:
            _save_zip(folders, root)
        else:
            _save_folders(folders, root)
    except OSError as error:
        raise ShardcheckError(f"cannot write to {root}: {error}") from None


def save_manifest(ids: Sequence[str], root: Path) -> None:
    """List cases that are on disk, with their hashes."""
    lines = ",\n".join(
        f'    {{"id": "{name}", "sha256": "{digest(case_files(root / name))}"}}' for name in ids
    )
    head = f'  "format": {MANIFEST_FORMAT},\n  "corpus": "{CORPUS_VERSION}"'
    write_text(root / MANIFEST, f'{{\n{head},\n  "cases": [\n{lines}\n  ]\n}}\n')


def remove_unlisted(ids: Sequence[str], root: Path) -> None:
    """Remove unedited cases that the old manifest lists and the new one will not."""
    for name, listed in read_manifest(root).items():
        folder = root / name
        is_ours = root.resolve() in folder.resolve().parents and (folder / CASE_FILE).is_file()
        if name not in ids and is_ours and digest(case_files(folder)) == listed:
            shutil.rmtree(folder)


def _holds_only_cases(target: Path) -> bool:
    """Whether a folder is a case and no more, or a zip file holds nothing but such folders."""
    if target.is_dir():
        return _is_only_a_case({entry.name for entry in target.iterdir()})
    try:
        with zipfile.ZipFile(target) as archive:
            names = [member.filename for member in archive.infolist() if not member.is_dir()]
    except (OSError, zipfile.BadZipFile):
        return False
    folders: dict[tuple[str, ...], set[str]] = {}
    for parts in (name.split("/") for name in names):
        folders.setdefault(tuple(parts[:2]), set()).update(parts[2:3])
    return all(map(_is_only_a_case, folders.values()))


def _is_only_a_case(names: set[str]) -> bool:
    return not names.isdisjoint(_MARKERS) and all(map(_OURS.fullmatch, names - set(LITTER)))


@contextmanager
def _staging(parent: Path) -> Iterator[Path]:
    """A scratch folder on the target's file system. On failure, new parents go with it."""
    created = [folder for folder in (parent, *parent.parents) if not folder.exists()]
    scratch = parent / f".partial-{secrets.token_hex(4)}"
    try:
        scratch.mkdir(parents=True)
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        for folder in created:
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()


def _save_zip(folders: Mapping[str, Mapping[str, bytes]], path: Path) -> None:
    with _staging(path.parent) as scratch:
        with zipfile.ZipFile(scratch / path.name, "w") as archive:
            for case_id, files in folders.items():
                for name, data in files.items():
                    member = zipfile.ZipInfo(f"{case_id}/{name}")  # Undated, so runs agree.
                    member.external_attr = 0o644 << 16
                    archive.writestr(member, data)
        (scratch / path.name).replace(path)


def _save_folders(folders: Mapping[str, Mapping[str, bytes]], root: Path) -> None:
    with _staging(root) as scratch:
        for number, files in enumerate(folders.values()):
            write_files(files, scratch / f"new-{number}")
        moves: list[tuple[Path, Path]] = []
        for number, name in enumerate(folders):
            (root / name).parent.mkdir(exist_ok=True)
            if (root / name).exists():
                moves.append((root / name, scratch / f"old-{number}"))
            moves.append((scratch / f"new-{number}", root / name))
        done = 0
        try:
            for source, target in moves:
                done += 1
                source.rename(target)
        except BaseException:
            for source, target in reversed(moves[:done]):
                if target.exists() and not source.exists():
                    target.rename(source)
            raise
