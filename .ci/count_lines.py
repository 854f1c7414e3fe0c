"""Prints the lines of the code that decides, without tests, blank lines and comments."""

import re
from pathlib import Path

CRATES = Path(__file__).resolve().parent.parent / "crates"
DECIDING = ["ember-core/src", "ember-inspect/src", "ember-wire/src/api/origin", "ember-agent/src/monitor/session"]
READERS = [CRATES / "ember-inspect/src/shell", CRATES / "ember-inspect/src/script"]
# rustfmt closes a top-level item in the first column.
TEST_ITEM = re.compile(r"^#\[cfg\(test\)\]\n(?:[^\n]*;\n|.*?^\}\n)", re.MULTILINE | re.DOTALL)
TEST_MODULE = re.compile(r"^#\[cfg\(test\)\]\n(?:pub\S* )?mod (\w+);", re.MULTILINE)


def count(folder: Path) -> int:
    sources = {path: path.read_text(encoding="utf-8") for path in folder.rglob("*.rs")}
    tests = [
        (path.parent if path.stem in ("mod", "lib") else path.with_suffix("")) / name
        for path, text in sources.items()
        for name in TEST_MODULE.findall(text)
    ]
    return sum(
        bool(line.strip()) and not line.lstrip().startswith("//")
        for path, text in sources.items()
        if not any(path.with_suffix("").is_relative_to(test) for test in [*tests, *READERS])
        for line in TEST_ITEM.sub("", text).splitlines()
    )


def main() -> None:
    counts = {folder: count(CRATES / folder) for folder in DECIDING}
    for name, lines in [*counts.items(), ("in all", sum(counts.values()))]:
        print(f"{lines:6} {name}")


if __name__ == "__main__":
    main()
