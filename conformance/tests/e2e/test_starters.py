"""Every starter builds, passes cases, and answers an unknown operation with an error."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from shardcheck.cases.stores import read_files, write_files
from shardcheck.peers import command_of, folder_of

# The compiled starters take their JSON libraries from Debian's packages; see scripts/proof.
CRATES = """
[source.crates-io]
replace-with = "debian"
[source.debian]
directory = "/usr/share/cargo/registry"
"""


def python(source):
    Path("adapter.py").write_text(source)
    return [sys.executable, "adapter.py"]


def javascript(source):
    Path("node_modules").symlink_to(folder_of("zarrita") / "node_modules")
    Path("adapter.mjs").write_text(source)
    return ["node", "adapter.mjs"]


def rust(source):
    subprocess.run(["cargo", "init", "--name", "adapter", "--vcs", "none"], check=True)
    with Path("Cargo.toml").open("a") as manifest:
        manifest.write('serde_json = "1"\n')
    write_files({".cargo/config.toml": CRATES.encode(), "src/main.rs": source.encode()}, Path())
    subprocess.run(["cargo", "build", "--offline", "--target-dir", "target"], check=True)
    return ["target/debug/adapter"]


def java(source):
    Path("Adapter.java").write_text(source)
    return ["java", "-cp", "/usr/share/java/gson.jar", "Adapter.java"]


def cpp(source):
    Path("adapter.cpp").write_text(source)
    flags = ["-std=c++17", "-Wall", "-Werror"]
    subprocess.run(["c++", *flags, "adapter.cpp", "-o", "adapter"], check=True)
    return ["./adapter"]


def check_unknown_operation(argv, corpus):
    """The request has all the members of a read and of a write, and must be taken for neither."""
    case = corpus["baseline/geometry-square"]
    write_files(case.store, Path("array"))
    Path("data").write_bytes(data := bytes(8))
    request = {
        "id": 7,
        "op": "rotate",
        "array": str(Path("array").absolute()),
        "selection": [{"start": 0, "stop": 2, "step": 1}] * 2,
        "shape": [2, 2],
        "data": str(Path("data").absolute()),
    }
    line = json.dumps(request) + "\n"
    reply = json.loads(subprocess.check_output(argv, input=line, text=True))
    assert (reply["id"], reply["status"]) == (7, "error") and "rotate" in reply["message"]
    assert read_files(Path("array")) == case.store and Path("data").read_bytes() == data
    shutil.rmtree("array")


@pytest.mark.parametrize("build", [python, pytest.param(javascript, marks=pytest.mark.slow)])
def test_a_starter_refuses_an_unknown_operation(cli, corpus, build):
    check_unknown_operation(build(cli("adapter", "new", build.__name__)), corpus)


@pytest.mark.slow
def test_zarritas_adapter_refuses_an_unknown_operation(cli, corpus):
    check_unknown_operation(command_of("zarrita"), corpus)


@pytest.mark.proof
@pytest.mark.parametrize("build", [rust, java, cpp])
def test_a_compiled_starter_works(cli, run, corpus, build):
    argv = build(cli("adapter", "new", build.__name__))
    assert "The adapter works" in cli("adapter", "check", "--", *argv)
    _, results = run("--family", "baseline", "--without", "write", "--strict", "--", *argv)
    assert len(results) > 10 and {result["outcome"] for result in results.values()} == {"pass"}
    check_unknown_operation(argv, corpus)
