"""Prints the licence notices of the crates in the extension, for ``licenses/rust-crates.txt``.

Every notice file of a crate is included, since some cover embedded data, as Snowball's does.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
NOTICE_FILE_NAME = re.compile(r"licen[cs]e|copying|copyright|notice", re.IGNORECASE)
SEPARATOR = "=" * 100


def run_cargo(*arguments: str) -> str:
    command = ["cargo", *arguments, "--locked", "--quiet"]
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def collect_notices() -> str:
    options = ["--edges=normal,no-proc-macro", "--target=all", "--prefix=none"]
    tree = run_cargo("tree", "--package=quickbag-bindings", *options)
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    packages = json.loads(run_cargo("metadata", "--format-version=1"))["packages"]
    crate_lines, files_by_text = [], defaultdict(list)
    for package in sorted(packages, key=lambda package: (package["name"], package["version"])):
        name, directory = package["name"], Path(package["manifest_path"]).parent
        if package["source"] is None or (name, f"v{package['version']}") not in linked:
            continue
        crate_lines.append(f"{name}: {package['license']} ({package['repository']})")
        for path in sorted(directory.iterdir()):
            if path.is_file() and NOTICE_FILE_NAME.search(path.name):
                files_by_text[path.read_text("utf-8").strip()].append(f"{name}/{path.name}")
    sections = [
        "\n".join(
            ["The Rust crates in quickbag's extension, and their licences.", "", *crate_lines]
        ),
        *("\n".join([*files, "", text]) for text, files in files_by_text.items()),
    ]
    return f"\n\n{SEPARATOR}\n".join(sections) + "\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(collect_notices().encode())
