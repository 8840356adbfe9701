"""Real disks that are full or read-only, and processes that are gone."""

import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest


@contextmanager
def small_disk(folder, options):
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder]).returncode:
        pytest.skip("this user cannot mount a disk")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "-l", folder], check=True)


def fill(disk, leave=0):
    """Take all of a disk's room but a few bytes."""
    with (disk / "filler").open("ab", buffering=0) as filler:
        with suppress(OSError):
            while True:
                filler.write(bytes(2**16))
        filler.truncate(max(filler.tell() - leave, 0))


def open_files(folder):
    """The files in a folder that this process holds open."""
    handles = (link.resolve() for link in Path("/proc/self/fd").glob("*"))
    return [handle.name for handle in handles if handle.is_relative_to(folder)]


def ends(pid, seconds=30):
    """Whether a process is gone, or a zombie, before long."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z":
                return True
        except (FileNotFoundError, ProcessLookupError):
            return True
        time.sleep(0.05)
    return False
