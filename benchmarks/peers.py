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
    _put_kaldi_on_path()
    return measure_program(program, *arguments)


def kaldi_pipe(*commands: str) -> Measured:
    """The programs share one core, as our side has no more."""
    core = min(os.sched_getaffinity(0))
    return kaldi("taskset", "-c", core, "bash", "-o", "pipefail", "-c", " | ".join(commands))


@cache
def _put_kaldi_on_path() -> None:
    folder = ROOT / ".kaldi"
    os.environ["PATH"] += f"{os.pathsep}{folder / 'bin'}"
    if not shutil.which("nnet3-chain-train"):
        conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), "")
        require(bool(conda), "put Kaldi's programs on PATH, or micromamba or conda to install them")
        install = [conda, "create", "-qyp", str(folder), "--override-channels", "-c", "conda-forge"]
        subprocess.run([*install, "kaldi=5.5.*=cpu*"], stdout=sys.stderr, check=True)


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
