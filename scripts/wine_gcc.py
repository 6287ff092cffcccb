"""Stands in for gcc for a Windows Python under wine. See wine.py.

It passes its arguments to Debian's MinGW, outside wine. A Windows program can start a Linux one
but cannot wait for it, so the output and the exit status come back through files.
"""

import _winapi
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMPILER = "x86_64-w64-mingw32-gcc"
MOST_SECONDS = 900


def for_linux(argument):
    """Wine keeps a link for each drive letter."""
    drives = f"{os.environ['WINEPREFIX']}/dosdevices"
    argument = argument.replace("\\", "/")
    return re.sub(r"[CZ]:(?=/)", lambda drive: f"{drives}/{drive[0].lower()}", argument)


with tempfile.TemporaryDirectory() as folder:
    status = Path(folder, "status")
    command = shlex.join([COMPILER, *map(for_linux, sys.argv[1:])])
    place = shlex.quote(for_linux(folder))
    script = f"PATH=/usr/bin {command} >{place}/out 2>{place}/err; echo $? >{place}/status"
    # Not subprocess.Popen, which needs a handle for the process, and wine gives none.
    command_line = subprocess.list2cmdline(["sh", "-c", script])
    _winapi.CreateProcess(r"Z:\bin\sh", command_line, None, None, False, 0, None, None, None)
    deadline = time.monotonic() + MOST_SECONDS
    while not (status.exists() and status.read_text()):
        if time.monotonic() > deadline:
            sys.exit(f"{COMPILER} gave no answer.")
        time.sleep(0.05)
    sys.stdout.buffer.write(Path(folder, "out").read_bytes())
    sys.stderr.buffer.write(Path(folder, "err").read_bytes())
    exit_status = int(status.read_text())
sys.exit(exit_status)
