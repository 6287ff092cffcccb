"""A Windows Python under wine, with tinynn built there by MinGW, for portability.py."""

import io
import os
import re
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from importlib.metadata import requires
from pathlib import Path

from builds import output, require, run

MINGW = "x86_64-w64-mingw32-gcc"
PYTHON_VERSION = "3.11"
# pip judges a dependency's markers by the system that it runs on, and so would leave these out.
WINDOWS_ONLY = ["colorama", "tzdata"]
# Wine 8 lacks this DLL, from which Rust programs such as polars take their random bytes.
RANDOM_BYTES_DLL = """
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL ProcessPrng(BYTE *bytes, SIZE_T count) {
    return RtlGenRandom(bytes, (ULONG)count);
}
"""


@contextmanager
def session(folder):
    """Gives the environment of a wine whose files are all in `folder`, and stops it afterwards."""
    require("wine", "wineserver", MINGW)
    settings = {
        "WINEPREFIX": str(folder / ".wine"),
        "WINEDEBUG": "-all",
        "WINEPATH": f"Z:{folder}/.python",  # for gcc.exe
        # Microsoft's own C library, which comes with that Python. Wine's lacks much of <complex.h>.
        "WINEDLLOVERRIDES": "ucrtbase=n,b",
    }
    try:
        yield settings
    finally:
        subprocess.run(["wineserver", "--kill"], env=os.environ | settings, check=False)


def command_for(folder):
    """Runs the Windows Python. Its streams go through pipes, as it cannot use a Linux file."""
    script = 'set -o pipefail; : | wine "$@" 2>&1 | cat'
    return ["bash", "-c", script, "wine", folder / ".python/python.exe"]


def install_python(folder, pins):
    """Put conda-forge's Windows Python in `folder`, with a gcc and all that the tests need."""
    require("micromamba")
    home = folder / ".python"
    create = ["micromamba", "create", "-qy", "-p", home, "-c", "conda-forge"]
    run([*create, "--platform", "win-64", f"python={PYTHON_VERSION}"], CONDA_OVERRIDE_WIN="10")
    packages = [*_requirements(), *WINDOWS_ONLY, "pip", *pins]
    for_windows = ["--platform=win_amd64", f"--python-version={PYTHON_VERSION}"]
    install = [sys.executable, "-m", "pip", "install", "-q", "--only-binary=:all:", "--no-compile"]
    run([*install, *for_windows, "--target", home / "Lib/site-packages", *packages])
    compile_dll = [MINGW, "-shared", "-xc", "-", "-o", home / "bcryptprimitives.dll"]
    subprocess.run(compile_dll, input=RANDOM_BYTES_DLL, text=True, check=True)
    _install_gcc(home)


def _install_gcc(home):
    """Make wine_gcc.py a gcc.exe, as pip makes commands: its launcher, a #! line and a zip."""
    launcher = (home / "Lib/site-packages/pip/_vendor/distlib/t64.exe").read_bytes()
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.write(Path(__file__).with_name("wine_gcc.py"), "__main__.py")
    interpreter = f'#!"Z:{home}/python.exe"\n'.encode()
    (home / "gcc.exe").write_bytes(launcher + interpreter + archive.getvalue())


def install_tinynn(folder, settings):
    """The README's command for Windows, on the sources in `folder`, with MinGW chosen."""
    install = ["-m", "pip", "install", "-q", "--no-index", "--no-build-isolation", "-e", "."]
    run([*command_for(folder), *install], folder, CC="gcc", TINYNN_CFLAGS="-Werror", **settings)


def libraries_of(path):
    """The DLLs that a Windows program or library needs."""
    headers = output([MINGW.replace("gcc", "objdump"), "-p", path])
    return set(re.findall(r"DLL Name: (\S+)", headers))


def _requirements():
    """tinynn's, and those of its tests."""
    lines = requires("tinynn")
    return [line.partition(";")[0] for line in lines if "extra" not in line or '"test"' in line]
