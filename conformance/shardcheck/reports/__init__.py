"""Reports. Each is drawn from the one result stream, and treats an adapter's words as text."""

import json
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from shardcheck.files import write_text

if TYPE_CHECKING:
    from shardcheck.results.report import Report


def write_reports(report: "Report", outputs: Mapping[str, Path], strict: bool) -> None:
    """Write each kind of report that has a file: json, or the name of a module here."""
    for kind, path in outputs.items():
        if kind == "json":
            write_text(path, json.dumps(report.to_json(), indent=1) + "\n")
        else:
            write_text(path, import_module(f"{__name__}.{kind}").render(report, strict))
