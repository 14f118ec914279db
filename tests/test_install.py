"""The package as users get it: built, installed away from the checkout, and run with no network and no torch."""

import ast
import json
import os
import re
import shutil
import site
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
PACKAGES = PROJECT["tool"]["importlinter"]["root_packages"]
NOTE = "Varón de 58 años con diabetes mellitus tipo 2 e insuficiencia cardíaca."
CODED = [("diabetes mellitus tipo 2", ["44054006"]), ("insuficiencia cardíaca", ["84114007"])]
STRAYS = ["ner_model/bundled/checkpoint.pt", "linker/checkpoint-1/state.json", "docker/.env", "dolencia-store/a.json"]
CUT_OFF = """
import os, runpy, sys

def guard(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        print("It reached for the network:", event, file=sys.stderr, flush=True)
        os._exit(3)
    if event == "import" and arguments[0] in ("torch", "transformers"):
        raise ModuleNotFoundError(arguments[0])

sys.addaudithook(guard)
del sys.argv[0]
try:
    runpy.run_path(sys.argv[0], run_name="__main__")
finally:
    assert "torch" not in sys.modules and "onnxruntime" in sys.modules
"""


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


def files_of(*folders):
    paths = (path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file())
    names = (path.relative_to(ROOT).as_posix() for path in paths)
    return {name for name in names if not re.search(r"/(__pycache__|checkpoint|\.)", name)}


def coded_after_installing(requirement, folder):
    """The dependencies are this environment's. -S leaves out its .pth files, which lead back to the checkout."""
    target = folder / "installed"
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]
    python("-m", "pip", "install", *offline, "--target", target, requirement, cwd=folder)
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(target), *site.getsitepackages()])}
    command = [target / "bin/dolencia", "annotate", "--text", NOTE, "--format", "jsonl"]
    document = json.loads(python("-S", "-c", CUT_OFF, *command, cwd=folder, env=variables))
    return [(mention["text"], [concept["code"] for concept in mention["concepts"]]) for mention in document["mentions"]]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The sdist of a copy of the checkout with stray files in it, and the wheel that is built from that sdist."""
    source = tmp_path_factory.mktemp("source")
    for folder in [*PACKAGES, "benchmarks", "docs", "tests"]:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in filter(Path.is_file, ROOT.iterdir()):
        shutil.copy(file, source)
    for stray in STRAYS:
        (source / stray).parent.mkdir(exist_ok=True)
        (source / stray).touch()
    python("-m", "build", "--no-isolation", source, cwd=source.parent)
    return next(source.glob("dist/*.tar.gz")), next(source.glob("dist/*.whl"))


def test_the_sdist_has_every_file_and_no_stray(built):
    with tarfile.open(built[0]) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    assert not (files_of(*PACKAGES, "benchmarks", "docs", "tests") | {"run.py", "LICENSE", "NOTICE"}) - names
    assert not names & set(STRAYS)


def test_the_wheel_has_the_packages_files_but_the_training_data(built):
    with zipfile.ZipFile(built[1]) as wheel:
        sizes = {entry.filename: entry.file_size for entry in wheel.infolist()}
    assert {name for name in sizes if ".dist-info/" not in name} == files_of(*PACKAGES) - files_of(
        "ner_model/training/data"
    )
    assert {"ner_model/MODEL_CARD.md", "linker/MODEL_CARD.md"} <= sizes.keys()
    assert any(name.endswith(".dist-info/licenses/NOTICE") for name in sizes)
    assert built[1].stat().st_size < 100e6 and max(sizes.values()) < 50e6


def test_the_wheel_codes_a_note(built, tmp_path):
    assert coded_after_installing(built[1], tmp_path) == CODED


@pytest.mark.skipif(not ((ROOT / ".git").exists() and shutil.which("git")), reason="This is not a git checkout")
def test_the_last_commit_codes_a_note_when_installed_from_a_git_url(tmp_path):
    assert coded_after_installing(f"git+{ROOT.as_uri()}", tmp_path) == CODED


@pytest.mark.parametrize(
    ("folders", "extras"),
    [(PACKAGES, ["train"]), (["tests", "benchmarks"], ["train", "test"])],
    ids=["source", "tests"],
)
def test_every_imported_library_is_declared(folders, extras):
    def canonical(requirement):
        return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0]).lower()

    imported = set()
    for name in (name for name in files_of(*folders) if name.endswith(".py")):
        for node in ast.walk(ast.parse((ROOT / name).read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    libraries = imported - {*sys.stdlib_module_names, *PACKAGES, *folders}
    optional = [line for extra in extras for line in PROJECT["project"]["optional-dependencies"][extra]]
    declared = set(map(canonical, [*PROJECT["project"]["dependencies"], *optional]))
    providers = packages_distributions()
    assert "click" in libraries
    assert {name for name in libraries if declared.isdisjoint(map(canonical, providers.get(name, [name])))} == set()
