"""Runs Dolencia from a checkout, after installing what it needs in .venv. It needs only Python 3.11 or later.

python3 run.py annotate docs/examples/nota.txt    any arguments of `dolencia`
python3 run.py test                               any arguments of pytest
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
WINDOWS = sys.platform == "win32"
PYTHON = VENV / ("Scripts/python.exe" if WINDOWS else "bin/python")
DOLENCIA = PYTHON.with_name("dolencia" + PYTHON.suffix)
STAMP = VENV / "installed.txt"
TEST = "[test]"


def set_up(extras: str) -> None:
    """The stamp is written last, so a set-up that failed is done again. So is that of a checkout that has moved."""
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if PYTHON.exists() and STAMP.exists() and STAMP.read_text() in (wanted + extras, wanted + TEST):
        return
    print(f"Installing dolencia{extras} in {VENV}. This happens once, and takes a minute or two.", file=sys.stderr)
    STAMP.unlink(missing_ok=True)
    if not PYTHON.exists():
        venv.create(VENV, clear=True, symlinks=not WINDOWS)
    if subprocess.run([PYTHON, "-m", "ensurepip"], stdout=subprocess.DEVNULL).returncode:
        sys.exit("This Python cannot install pip. On Debian or Ubuntu, install the package python3-venv.")
    install = ["install", "--quiet", "--disable-pip-version-check", "--only-binary", ":all:", "-e", f".{extras}"]
    # Standard input and output are kept for the command, which may be in a pipe.
    if subprocess.run([PYTHON, "-m", "pip", *install], cwd=ROOT, stdin=subprocess.DEVNULL, stdout=2).returncode:
        sys.exit("The installation failed, for the reason above. Run this command again to retry.")
    STAMP.write_text(wanted + extras)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Dolencia needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if sys.argv[1:2] == ["test"]:
        set_up(TEST)
        os.chdir(ROOT)
        command = [str(PYTHON), "-m", "pytest", *sys.argv[2:]]
    else:
        set_up("")
        command = [str(DOLENCIA), *sys.argv[1:]]
    if WINDOWS:
        sys.exit(subprocess.run(command).returncode)
    os.execv(command[0], command)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        sys.exit(str(error))
