"""Installing and importing. The tests marked `install` compile and download, so they run only
when asked for, with `-m install`."""

import os
import runpy
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zipfile
from pathlib import Path

import pytest

import tinynn as tn

ROOT = Path(__file__).parents[1]
BUILT = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "*.so", "*.pyd", "__pycache__")


def run(command, folder, succeeds=True):
    settings = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = list(map(str, command))
    done = subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout if succeeds else done.stderr


def modules_added_by(code):
    """The modules that `code` loads, beyond NumPy's."""
    code = f"import sys, numpy; old = set(sys.modules); {code}; print(*set(sys.modules) - old)"
    return set(run([sys.executable, "-c", code], Path(tn.__file__).parents[1]).split())


def third_party(modules):
    return (
        {name.partition(".")[0] for name in modules} - sys.stdlib_module_names - {"numpy", "tinynn"}
    )


def test_importing_loads_the_engine_and_nothing_heavy():
    added = modules_added_by("import tinynn")
    assert third_party(added) == {"_cffi_backend"}
    assert not added & {"argparse", "concurrent.futures", "logging", "numpy.random", "zipfile"}
    assert not added & {f"tinynn.{name}" for name in ("cli", "plot", "reference", "tables")}


def test_no_optional_library_is_loaded_before_it_is_needed():
    names = "Classifier Regressor compare datasets export_c load read_csv reference report save"
    added = modules_added_by(f"from tinynn import {', '.join(names.split())}")
    assert not third_party(added) & {"matplotlib", "onnx", "pandas", "scipy", "sklearn", "tqdm"}


def test_importing_the_unbuilt_tree_says_how_to_build_it(tmp_path):
    shutil.copytree(ROOT / "tinynn", tmp_path / "tinynn", ignore=BUILT)
    # An editable install's import hook would find the core in the checkout.
    hooks = "sys.meta_path[:] = [f for f in sys.meta_path if 'editable' not in f.__module__]"
    error = run([sys.executable, "-c", f"import sys; {hooks}; import tinynn"], tmp_path, False)
    assert "ImportError" in error
    assert "pip install -e ." in error


@pytest.mark.parametrize("free_threaded", [False, True])
def test_only_a_python_with_a_stable_abi_is_asked_for_it(free_threaded, monkeypatch):
    setuptools, asked, real = pytest.importorskip("setuptools"), {}, sysconfig.get_config_var
    monkeypatch.setattr(
        sysconfig, "get_config_var", lambda n: free_threaded if n == "Py_GIL_DISABLED" else real(n)
    )
    monkeypatch.setattr(setuptools, "setup", asked.update)
    monkeypatch.chdir(ROOT)
    runpy.run_path("setup.py")
    extension = runpy.run_path("csrc/build.py")["builder"]._assigned_source[3]
    assert bool(asked["options"]) == extension["py_limited_api"] != free_threaded


@pytest.fixture
def sources(tmp_path):
    return shutil.copytree(ROOT, tmp_path / "sources", ignore=BUILT)


def check_installs_and_runs(requirement, folder):
    """In a new environment with the run-time dependencies alone, away from any sources."""
    folder.mkdir()
    run([sys.executable, "-m", "venv", "venv"], folder)
    commands = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run([commands / "python", "-m", "pip", "install", requirement], folder)
    assert "XOR" in run([commands / "tinynn", "demo"], folder)
    assert "WebAssembly" in run([commands / "tinynn", "playground", "-o", "-"], folder)
    code = (
        "import tinynn as tn; X, y = tn.datasets.moons();"
        "tn.save(tn.Classifier().fit(X, y), 'm.tnn'); model = tn.load('m.tnn');"
        "tn.export_c(model, 'm.h'); print(model.score(X, y), tn.__file__)"
    )
    score, place = run([commands / "python", "-c", code], folder).strip().split(" ", 1)
    assert float(score) > 0.9
    assert Path(place).is_relative_to(folder)


@pytest.mark.install
def test_the_demo_runs_from_a_wheel_built_from_the_sdist(sources, tmp_path):
    run([sys.executable, "-m", "build", "--outdir", tmp_path / "dist"], sources)
    shutil.rmtree(sources)
    [sdist], [wheel] = tmp_path.glob("dist/*.tar.gz"), tmp_path.glob("dist/*.whl")
    stable = not sysconfig.get_config_var("Py_GIL_DISABLED")
    assert (f"-{tn.__version__}-cp310-abi3-" in wheel.name) == stable
    with tarfile.open(sdist) as archive:
        shipped = {name.partition("/")[2] for name in archive.getnames()}
    assert {"LICENSE", "scripts/test.sh", "tests/conftest.py", "docs/tutorial.md"} <= shipped
    with zipfile.ZipFile(wheel) as archive:
        shipped = set(archive.namelist())
    modules = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("tinynn/**/*.py")}
    assert {*modules, "tinynn/py.typed"} <= shipped
    assert all(name.startswith("tinynn") for name in shipped)
    check_installs_and_runs(wheel, tmp_path / "elsewhere")


@pytest.mark.install
def test_the_demo_runs_from_a_git_url(sources, tmp_path):
    shutil.copy(ROOT / ".gitignore", sources)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    run(["git", "init"], sources)
    run(["git", "add", "."], sources)
    run(["git", *author, "-c", "commit.gpgsign=false", "commit", "-m", "Sources"], sources)
    check_installs_and_runs(f"git+{sources.as_uri()}", tmp_path / "elsewhere")
