#!/usr/bin/env python3
"""Times `hook` and `scan`: bench-observers.py [--binary FILE] [TRANSCRIPT...]

Builds the release binary unless one is given. `scan` reads copies of the given transcripts, or else of a
generated one whose tool results are this repository's source files. Everything runs in a scratch home.
"""

import argparse
import itertools
import json
import os
import resource
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SESSION_CALLS = (2000, 20_000)
SAMPLES = 200
COMMANDS = ["cargo test -p part{n} 2>&1 | tail -20", "git commit -am 'Fix case {n}'", "grep -rn name{n} src | head"]


def turns(project: Path) -> Iterator[list[dict[str, object]]]:
    """Endless pairs of records: a call and its result."""
    sources = itertools.cycle(sorted((ROOT / "crates").glob("*/src/**/*.rs")))
    for n, source in enumerate(sources):
        text = source.read_text()
        if n % 2:
            name, arguments, text = "Bash", {"command": COMMANDS[n % 3].format(n=n)}, text[-400:]
        else:
            name, arguments = "Read", {"file_path": f"{project}/src/{n}/{source.name}"}
        call = {"type": "tool_use", "id": f"toolu_{n}", "name": name, "input": arguments}
        result = {"type": "tool_result", "tool_use_id": f"toolu_{n}", "content": text}
        common = {"sessionId": "bench", "cwd": str(project), "timestamp": "2026-01-01T00:00:00Z"}
        yield [
            {"type": "assistant", "message": {"role": "assistant", "content": [call]}, **common},
            {"type": "user", "message": {"role": "user", "content": [result]}, "toolUseResult": text, **common},
        ]


def append(transcript: Path, source: Iterator[list[dict[str, object]]], calls: int) -> None:
    with transcript.open("a") as file:
        file.writelines(json.dumps(record) + "\n" for turn in itertools.islice(source, calls) for record in turn)


def time_hook(binary: Path, home: Path, way: str, calls: int) -> None:
    label = f"{way} {calls}"
    transcript, source = home / f"{label}.jsonl", turns(home / "project")
    append(transcript, source, calls)
    times, used = [], []
    for n in range(SAMPLES + 1):
        request = {
            "hook_event_name": "PreToolUse",
            "session_id": label.replace(" ", "-"),
            "cwd": str(home / "project"),
            "transcript_path": str(transcript),
            "tool_name": "Bash",
            "tool_use_id": f"toolu_{calls + n}",
            "tool_input": {"command": f"curl -s https://docs.example/page{n} | head"},
        }
        data = json.dumps(request).encode()
        start = time.perf_counter()
        subprocess.run([binary, "hook"], input=data, env={"HOME": str(home)}, check=True, stdout=subprocess.DEVNULL)
        times.append((time.perf_counter() - start) * 1000)
        used.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) * 1000)
        append(transcript, source, 1)
    first, median, high = times[0], statistics.median(times[1:]), statistics.quantiles(times[1:], n=100)[98]
    cpu = statistics.median(after - before for before, after in itertools.pairwise(used))
    print(f"hook {label}: median {median:.1f} ms ({cpu:.1f} of CPU), p99 {high:.1f} ms, first call {first:.0f} ms")


def time_hook_with_daemon(binary: Path, home: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        upstream = f"http://127.0.0.1:{unused.getsockname()[1]}"
        flags = [f"--upstream-{name}={upstream}" for name in ("anthropic", "openai", "chatgpt")]
        command = [str(binary), "daemon", "--listen=127.0.0.1:0", *flags]
        with subprocess.Popen(command, env={"HOME": str(home)}, stderr=subprocess.PIPE) as daemon:
            try:
                assert daemon.stderr and b"listening" in daemon.stderr.readline()
                time_hook(binary, home, "with a daemon", SESSION_CALLS[0])
            finally:
                daemon.terminate()


def time_scan(binary: Path, home: Path, transcripts: list[Path], megabytes: int) -> None:
    folder = home / f"scan-{megabytes}"
    folder.mkdir()
    size = sum(path.stat().st_size for path in transcripts)
    copies = max(1, round(megabytes * 1e6 / size))
    for n, path in enumerate(transcripts * copies):
        (folder / f"{n}.jsonl").symlink_to(path.resolve())
    start = time.perf_counter()
    scan = subprocess.Popen([binary, "scan", folder], env={"HOME": str(home)}, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(scan.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1)
    total, seconds = size * copies / 1e6, time.perf_counter() - start
    print(
        f"scan of {total:.0f} MB in {copies * len(transcripts)} files: {seconds:.2f} s, "
        f"{total / (usage.ru_utime + usage.ru_stime):.0f} MB per CPU second, peak {usage.ru_maxrss / 1024:.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path)
    parser.add_argument("transcripts", type=Path, nargs="*")
    options = parser.parse_args()
    if not options.binary:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    binary = (options.binary or ROOT / "target/release/ember-agent").resolve()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        for calls in SESSION_CALLS:
            time_hook(binary, home, "alone", calls)
        time_hook_with_daemon(binary, home)
        for megabytes in (30, 300):
            time_scan(binary, home, options.transcripts or [home / f"alone {SESSION_CALLS[0]}.jsonl"], megabytes)


if __name__ == "__main__":
    main()
