"""Telling zarr-specs from zarr-extensions, and choosing the pins for a checkout."""

from dataclasses import dataclass

from shardcheck.errors import ShardcheckError
from shardcheck.ledger.clauses import extension_pages, pages
from shardcheck.tools.spec.checkout import Checkout
from shardcheck.tools.spec.pages import MAIN_PAGE, Page, Pages, find_pages
from shardref.core.versions import LATEST, RELEASED

EXTENSIONS = "zarr-extensions"
"""The name of the pins of that repository, which has no version."""


@dataclass(frozen=True)
class Repository:
    """zarr-specs or zarr-extensions."""

    paths: dict[str, str]
    pinned: dict[str, Pages]

    @property
    def known(self) -> Pages:
        """Every pinned page, for recognising one that has moved. The user's own pins come last."""
        return {name: page for pages in self.pinned.values() for name, page in pages.items()}

    def is_sure_of(self, name: str, page: Page) -> bool:
        """Whether more than its title says that a page is one of this repository's."""
        known = self.known.get(name, Page("", []))
        is_in_place = page.path in (self.paths[name], known.path)
        return is_in_place or not page.fingerprints.isdisjoint(known.fingerprints)

    def declared(self, found: Pages) -> str:
        """The version that the pages name."""
        if EXTENSIONS in self.pinned:
            return EXTENSIONS
        version = found[MAIN_PAGE].version if MAIN_PAGE in found else None
        return version.text if version else "unnamed"

    def closest(self, found: Pages) -> tuple[str, Pages]:
        """The pinned version that the pages name or are most like, and its pages."""

        def distance(version: str, name: str) -> int:
            ours, theirs = (
                side[name].fingerprints if name in side else set()
                for side in (found, self.pinned[version])
            )
            return len(ours ^ theirs)

        version = self.declared(found)
        if version not in self.pinned:
            version = min(self.pinned, key=lambda version: distance(version, MAIN_PAGE))
        chosen = {name: page for name, page in self.pinned[version].items() if name in self.paths}
        if version == LATEST:  # A draft that is rebased gets the released version's other pages.
            for name in chosen.keys() - {MAIN_PAGE}:
                if distance(RELEASED, name) < distance(version, name):
                    chosen[name] = self.pinned[RELEASED].get(name, chosen[name])
        return version, chosen


def recognise(
    checkout: Checkout, pinned: dict[str, Pages], label: str = ""
) -> tuple[Repository, Pages]:
    """Which repository a checkout is of, and its pages."""
    repositories = [
        Repository(pages(), {name: pinned[name] for name in pinned if name != EXTENSIONS}),
        Repository(extension_pages(), {EXTENSIONS: pinned.get(EXTENSIONS, {})}),
    ]
    repositories.sort(key=lambda r: not any((checkout.root / p).exists() for p in r.paths.values()))
    for repository in repositories:
        found = find_pages(checkout, repository.paths, repository.known)
        if any(repository.is_sure_of(name, page) for name, page in found.items()):
            return repository, found
    raise ShardcheckError(
        f"{label or checkout.root} is not a checkout of zarr-specs or of zarr-extensions:"
        f" it has none of their pages, such as {pages()[MAIN_PAGE]}"
    )
