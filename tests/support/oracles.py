"""What the real tools say, to compare with."""

import re
import subprocess
from collections import Counter

FIND_TORCH = """
import importlib.util, os
spec = importlib.util.find_spec("torch")
found = spec and spec.origin and spec.origin != "namespace"
print(os.path.realpath(os.path.dirname(spec.origin)) if found else "")
"""


def cuobjdump_entries(path, *releases):
    """From the first release that can read the file."""
    for cuobjdump in releases:
        listing = subprocess.run([cuobjdump, "-all", "--list-elf", "--list-ptx", path], capture_output=True, text=True)
        if "fatal" not in listing.stderr:
            break
    assert listing.returncode == 0 or "does not contain device code" in listing.stderr, listing.stderr
    return Counter(comparable(*match) for match in re.findall(r"sm_(\d+)([af]?)\.(cubin|ptx)$", listing.stdout, re.M))


def scanned_entries(file):
    entries = Counter()
    for kind, counts in (("cubin", file["cubins"]), ("ptx", file["ptx"])):
        for name, count in counts.items():
            entries[comparable(*re.fullmatch(r"\w+_(\d+)([af]?)", name).groups(), kind)] += count
    return entries


def comparable(number, suffix, kind):
    """cuobjdump's lists leave out the `f`, and put an `a` on a few old cubins."""
    return kind, int(number), suffix == "a" and int(number) >= 90
