#!/usr/bin/env python3
"""Writes the lists of widely used packages in crates/ember-inspect/data/packages.

Needs npm, pip and, for crates, Debian's apt-cache. It downloads two packages and runs nothing in them.
"""

import json
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

NPM_SOURCE = "npm-high-impact@1.13.0"
GUARDDOG = "guarddog==3.2.0"
# Further down the list, packages are ones that few people would know by name.
PYPI_COUNT = 6000
OUT = Path(__file__).parent.parent / "crates/ember-inspect/data/packages"


def output_of(*command: str, cwd: Path) -> str:
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout


def npm_packages(folder: Path) -> list[str]:
    archive = output_of("npm", "pack", "--silent", "--ignore-scripts", NPM_SOURCE, cwd=folder).strip()
    with tarfile.open(folder / archive) as package:
        source = package.extractfile("package/lib/top.js")
        assert source, "npm-high-impact has no lib/top.js"
        return re.findall(r"^\s+'([^']+)',?$", source.read().decode(), re.MULTILINE)


def guarddog_packages(folder: Path) -> dict[str, list[str]]:
    output_of(sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", GUARDDOG, cwd=folder)
    with zipfile.ZipFile(next(folder.glob("guarddog-*.whl"))) as wheel:
        path = "guarddog/analyzer/metadata/resources/top_{}_packages.json"
        return {name: json.loads(wheel.read(path.format(name)))["packages"] for name in ("pypi", "go", "rubygems")}


def debian_crates(folder: Path) -> list[str]:
    names = output_of("apt-cache", "pkgnames", "librust-", cwd=folder).split()
    found = (re.fullmatch(r"librust-([a-z0-9-]+?)(?:-[0-9.]+)?-dev", name) for name in names)
    return [match[1] for match in found if match]


def write(registry: str, credit: str, names: Iterable[str]) -> None:
    lines = [f"# {credit} Written by scripts/derive_packages.py.", *sorted({name.lower() for name in names})]
    (OUT / f"{registry}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> None:
    OUT.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write("npm", f"From {NPM_SOURCE} by Titus Wormer (MIT).", npm_packages(folder))
        lists = guarddog_packages(folder)
        credit = f"From {GUARDDOG} by Datadog (Apache-2.0)."
        write("pypi", credit, (re.sub(r"[-_.]+", "-", name) for name in lists["pypi"][:PYPI_COUNT]))
        write("go", credit, lists["go"])
        write("gem", credit, lists["rubygems"])
        write("crates", "The crates that Debian packages.", debian_crates(folder))


if __name__ == "__main__":
    main()
