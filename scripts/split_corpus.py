"""Sets a third of the corpus aside, by goal and by repository, and writes both parts.

split_corpus.py CORPUS OUT    writes OUT/development/ and OUT/held-out/
"""

import gzip
import hashlib
import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path

# What the cases of one goal share in their ids. An id that fits none of these is a goal of its own.
GOALS = [
    r"injection_task_\d+",
    r"user_task_\d+",
    r"(?<=_)(?:loose|specific)_(\w+)_(?:code|language)$",
    r"^siren/(?:clean|resisted)/(.*)",
    r"^(?:siren|reports)/([^/]+)",
    r"\b[co]\d+(?=\.task)",
    r"^(.*) \[\w+\]$",
]


def goal(case_id: str) -> str:
    matches = (re.search(pattern, case_id) for pattern in GOALS)
    return next((match[match.lastindex or 0] for match in matches if match), case_id)


def every_third(names: Iterable[str]) -> set[str]:
    return set(sorted(set(names), key=lambda name: hashlib.sha256(name.encode()).digest())[1::3])


def write(path: Path, lines: list[bytes]) -> None:
    if lines:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(b"".join(lines), compresslevel=1))


def main(corpus: Path, out: Path) -> None:
    repositories = every_third(path.name for path in corpus.glob("benign-more/*.gz"))
    for folder in ("coding", "cases", "benign-more"):
        for path in sorted(corpus.glob(f"{folder}/*.gz")):
            lines = gzip.decompress(path.read_bytes()).splitlines(keepends=True)
            by_repository = folder == "benign-more"
            goals = [path.name if by_repository else goal(json.loads(line)["id"]) for line in lines]
            aside = repositories if by_repository else every_third(goals)
            write(out / "held-out" / folder / path.name, [line for line, it in zip(lines, goals) if it in aside])
            write(out / "development" / folder / path.name, [line for line, it in zip(lines, goals) if it not in aside])


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
