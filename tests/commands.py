"""Running the product as a user does."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TEMPLATE = ROOT / "egs2" / "TEMPLATE"


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


def espnet_ext(*arguments, **options):
    return run(sys.executable, "-m", "espnet_ext", *arguments, **options)


def succeeded(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def failed(result):
    """The message of a command that must fail without a traceback."""
    assert result.returncode != 0, result.stdout
    assert "Traceback" not in result.stderr, result.stderr
    return result.stderr
