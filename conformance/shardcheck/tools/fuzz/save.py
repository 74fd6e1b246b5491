"""Saving findings as ordinary cases."""

from dataclasses import replace
from pathlib import Path

from shardcheck.cases.format import digest, to_files
from shardcheck.cases.save import save_cases
from shardcheck.files import write_text
from shardcheck.peers.scripts import SCRIPTED, standalone_script
from shardcheck.recipes.build import build_with_twins
from shardcheck.text import slug
from shardcheck.tools.fuzz.cross_check import Finding
from shardcheck.tools.fuzz.search import Search


def save_finding(search: Search, finding: Finding, root: Path) -> str:
    """Write the case, its twins and, for a Python library, a script. Returns the case's id."""
    name = slug(search.identities[finding.number].name, 30) or "adapter"
    # Named by content: finding it again replaces it with itself, and nothing else is overwritten.
    mark = digest(to_files(finding.case))[:8]
    case_id = f"fuzz/{name}-{finding.failure.reason}-{mark}"
    *twins, rebuilt = build_with_twins(replace(finding.definition, id=case_id))
    versions = {
        version: replace(verdict, twin=rebuilt.versions[version].twin)
        for version, verdict in finding.case.versions.items()
    }
    case = replace(finding.case, id=case_id, versions=versions)
    save_cases([*twins, case], root, replace=True)
    if (peer := search.implementations[finding.number].peer) in SCRIPTED:
        spec = search.identities[finding.number].capabilities.spec
        write_text(
            root / case_id / "reproduce.py",
            standalone_script(case, peer, spec, finding.failure.detail),
        )
    return case_id
