"""Reading files as people save them, and writing them whole or not at all."""

import codecs
import json
import secrets
import sys
from pathlib import Path
from typing import Any

from shardcheck.errors import ShardcheckError


def decode_text(data: bytes) -> str:
    """UTF-8 with or without a byte order mark, PowerShell's UTF-16, or else Windows-1252."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def read_text(path: Path) -> str:
    """The text of a file that the user named."""
    try:
        return decode_text(path.read_bytes())
    except OSError as error:
        raise ShardcheckError(f"cannot read {path}: {error.strerror}") from None


def read_json(path: Path) -> Any:
    """The content of a JSON file that the user named."""
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise ShardcheckError(f"{path} is not JSON: {error}") from None


def check_format(content: Any, newest: int, path: Path) -> None:
    """Refuse what a later release wrote, before its fields can be misread."""
    found = content.get("format") if isinstance(content, dict) else None
    if isinstance(found, int) and found > newest:
        raise ShardcheckError(f"{path} has format {found}, which needs a newer shardcheck")


def write_text(path: Path, text: str) -> None:
    """Replace a file in one step. The name - stands for standard output."""
    if str(path) == "-":
        sys.stdout.write(text)
        return
    data = text.encode(errors="backslashreplace")
    try:
        if path.exists() and not path.is_file():  # Such as /dev/stdout.
            path.write_bytes(data)
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
        try:
            temporary.write_bytes(data)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise ShardcheckError(f"cannot write {path}: {error.strerror}") from None


def format_json(value: Any, indent: str = "") -> str:
    """JSON for people: whatever fits on a line stays on one."""
    flat = json.dumps(value)
    if len(indent) + len(flat) <= 88 or not isinstance(value, dict | list | tuple):
        return flat
    deeper = indent + "  "
    if isinstance(value, dict):
        lines = [f"{json.dumps(key)}: {format_json(item, deeper)}" for key, item in value.items()]
    elif any(isinstance(item, dict) for item in value):
        lines = [format_json(item, deeper) for item in value]
    else:
        return flat
    body = ",\n".join(deeper + line for line in lines)
    return f"{flat[0]}\n{body}\n{indent}{flat[-1]}"
