# Sourced by the other scripts. Makes .venv in the checkout, installs tinynn there with the extras
# in $extras, and puts it first on the PATH. It does nothing twice unless the C or the
# dependencies change. PYTHON chooses the interpreter for a new .venv.
set -eu

checkout=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)
venv=$checkout/.venv

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

make_venv() {
    for python in ${PYTHON:-python3 python python3.14 python3.13 python3.12 python3.11 python3.10}; do
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null || continue
        echo "Making a virtual environment in $venv" >&2
        "$python" -m venv --clear "$venv" >&2 && return
        fail "$python could not make one. On Debian or Ubuntu: sudo apt install python3-venv"
    done
    fail "tinynn needs Python 3.10 or newer. Install it, or set PYTHON to its path."
}

check_tools() {
    compiler=${CC:-cc}
    command -v "${compiler%% *}" >/dev/null ||
        fail "tinynn needs a C compiler, and ${compiler%% *} is not on the PATH." \
            "On Debian or Ubuntu: sudo apt install build-essential" "On macOS: xcode-select --install"
    [ -f "$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h" ] ||
        fail "tinynn needs Python's C headers. On Debian or Ubuntu: sudo apt install python3-dev"
}

# A virtual environment holds its own path, so one that has moved is made again.
if [ "$(cat "$venv/home" 2>/dev/null)" != "$venv" ] || [ ! -x "$venv/bin/python" ]; then
    if [ -e "$venv/home" ] || ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
        make_venv
    fi
    printf '%s\n' "$venv" >"$venv/home"
fi
PATH=$venv/bin:$PATH

install() {
    (cd "$checkout" && python -m pip install --quiet --disable-pip-version-check --prefer-binary "$@") >&2
}

# The stamp has the sources' checksum, then each extra that was installed with them.
stamp=$venv/installed
sources=$(cd "$checkout" && find setup.py pyproject.toml csrc -type f ! -name "*.pyc" | sort | xargs cat | cksum)
if ! grep -qsxF "$sources" "$stamp" || ! ls "$checkout"/tinynn/_native/_core.*.so >/dev/null 2>&1; then
    check_tools
    echo "Installing tinynn and compiling its C core. The first time takes a minute or two." >&2
    rm -f "$stamp"
    install --editable .
    printf '%s\n' "$sources" >"$stamp"
fi

# pip would compile again if asked for ".[test]", so it is given the extra's own requirements.
for extra in $extras; do
    grep -qxF "$extra" "$stamp" && continue
    echo "Installing the $extra tools, once." >&2
    python -I -c 'from importlib.metadata import requires; print(*requires("tinynn"), sep="\n")' |
        sed -n "s/extra == \"$extra\"/python_version >= \"3\"/p" >"$venv/requirements"
    install --requirement "$venv/requirements"
    printf '%s\n' "$extra" >>"$stamp"
done
