"""Finding the peers, and the trained model that they are compared on."""

import importlib
import importlib.util
import os
import pickle
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.measure import Measured, measure_program
from espnet_ext.config import require

ROOT = Path(__file__).resolve().parents[1]
PAPER_CONFIG = ROOT / "egs2/children/lfmmi1/conf/train.yaml"


def with_k2(function: str, *arguments: Any) -> Any:
    """Call a function of k2_worker, in a Python that has k2. The arguments are plain data."""
    python = sys.executable
    if not importlib.util.find_spec("k2"):
        python = subprocess.check_output([ROOT / "tools/make_k2_venv.sh"], text=True).strip()
    command = [python, "-m", "benchmarks.k2_worker", function]
    return pickle.loads(subprocess.check_output(command, input=pickle.dumps(arguments), cwd=ROOT))


def kaldi(program: str, *arguments: object) -> Measured:
    put_on_path("nnet3-chain-train", ".kaldi", "kaldi=5.5.*=cpu*")
    return measure_program(program, *arguments)


def kaldi_pipe(*commands: str) -> Measured:
    """The programs share one core, as our side has no more."""
    return kaldi(*on_one_core(), "bash", "-o", "pipefail", "-c", " | ".join(commands))


def on_one_core() -> list[str]:
    """The words to put before a command."""
    return ["taskset", "-c", str(min(os.sched_getaffinity(0)))]


@cache
def put_on_path(program: str, place: str, *packages: str) -> None:
    """If it is missing, install conda-forge's `packages` in the checkout's folder `place`."""
    folder = ROOT / place
    os.environ["PATH"] += f"{os.pathsep}{folder / 'bin'}"
    if not shutil.which(program):
        conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), "")
        require(bool(conda), f"put {program} on PATH, or micromamba or conda to install it")
        install = [conda, "create", "-qyp", str(folder), "--override-channels", "-c", "conda-forge"]
        subprocess.run([*install, *packages], stdout=sys.stderr, check=True)


@cache
def trained_system() -> Path:
    """WORK/exp/SYSTEM/CORPUS. By default that of the root run.sh, which trains it if need be."""
    if "KALDI_PEER_MODEL" in os.environ:
        return Path(os.environ["KALDI_PEER_MODEL"]).absolute()
    system = ROOT / "work/lfmmi/exp/mono/asterisk_fr"
    if not (system / "model/model.json").exists():
        options = ["--targets", "asterisk_fr", "--systems", "mono"]
        subprocess.run([str(ROOT / "run.sh"), *options], stdout=sys.stderr, check=True)
    return system
