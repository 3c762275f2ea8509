"""An environment for each peer, made on first use, since their requirements conflict."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENTS = ROOT / "benchmarks" / ".envs"
LAST_RELEASE = "67719fc"
PYPI_VERSIONS = {"comet-toolbox": "1.3.2", "pydfc": "1.0.8", "dfc-kit": "1.0.3"}
CONDA_VERSIONS = {"r-glassofast": "1.0.1", "r-glasso": "1.11"}
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def run_python(package: str, *arguments: object) -> None:
    """Run Python in the environment that holds one of `PYPI_VERSIONS`."""
    folder = ENVIRONMENTS / f"{package}-{PYPI_VERSIONS[package]}"
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    _install_once(
        folder,
        [sys.executable, "-m", "venv", folder],
        [python, "-m", "pip", "install", "--quiet", f"{package}=={PYPI_VERSIONS[package]}"],
    )
    _run([python, *arguments])


def last_release() -> Path:
    """Install the last release with its own pins, and find its command. This needs the history."""
    folder = ENVIRONMENTS / f"hodfc-{LAST_RELEASE}"
    programs, source = folder / ("Scripts" if os.name == "nt" else "bin"), folder / "source"
    pip = [programs / "python", "-m", "pip", "install", "--quiet", "--no-deps"]
    _install_once(
        folder,
        [sys.executable, "-m", "venv", folder],
        ["git", "clone", "--quiet", "--no-checkout", ROOT, source],
        ["git", "-C", source, "checkout", "--quiet", LAST_RELEASE],
        [*pip, "--requirement", source / "requirements.lock", source],
    )
    return programs / "hodfc"


def run_r(package: str, *arguments: object) -> None:
    """Run Rscript in the environment that holds one of `CONDA_VERSIONS`."""
    micromamba = shutil.which("micromamba")
    if micromamba is None:
        raise SystemExit("The Glasso comparison installs R with micromamba: put it on the PATH.")
    folder = ENVIRONMENTS / f"{package}-{CONDA_VERSIONS[package]}"
    create = [micromamba, "create", "--yes", "--quiet", "--override-channels", "-c", "conda-forge"]
    _install_once(folder, [*create, "--prefix", folder, f"{package}={CONDA_VERSIONS[package]}"])
    _run([micromamba, "run", "--prefix", folder, "Rscript", *arguments])


def _install_once(folder: Path, *commands: list[object]) -> None:
    # Written last, so that an interrupted installation is done again.
    marker = folder / "installed"
    if not marker.exists():
        print(f"Installing {folder.name}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        for command in commands:
            _run(command)
        marker.touch()


def _run(command: list[object]) -> None:
    words = [str(word) for word in command]
    subprocess.run(words, check=True, cwd=ROOT, env=os.environ | ONE_THREAD, stdout=sys.stderr)
