"""Fetching corpora, without root."""

import shutil
import subprocess
import tarfile
import tempfile
import urllib.request
from collections.abc import Sequence
from pathlib import Path

from espnet_ext.errors import InputError
from espnet_ext.progress import with_progress

_TIMEOUT_SECONDS = 60


def fetch_tarball(url: str, destination: Path) -> None:
    try:
        with (
            urllib.request.urlopen(url, timeout=_TIMEOUT_SECONDS) as response,
            tarfile.open(fileobj=response, mode="r|*") as archive,
        ):
            archive.extractall(destination, filter="data")
    except (OSError, tarfile.TarError) as error:
        raise InputError(
            f"cannot download {url}: {error}. Fetch it another way, unpack it, "
            "and name the folder with --corpus-dir"
        ) from None


def fetch_debian_packages(names: Sequence[str], destination: Path) -> bool:
    """Unpack packages from the machine's own apt sources. Return whether that worked."""
    if not shutil.which("apt-get"):
        return False
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "lists" / "partial").mkdir(parents=True)
        # Lists of its own let apt run as any user, and leave the system's alone.
        apt = ["apt-get", "-q", f"-oDir::State::Lists={scratch}/lists", f"-oDir::Cache={scratch}"]
        subprocess.run([*apt, "update"], check=False)  # one dead source need not matter
        if subprocess.run([*apt, "download", *names], cwd=scratch, check=False).returncode:
            return False
        for package in with_progress(Path(scratch).glob("*.deb"), len(names)):
            subprocess.run(["dpkg-deb", "-x", package, destination], check=True)
    return True


def find_inside(corpus_dir: Path, marker: str, corpus: str) -> Path:
    """The folder that holds `marker`: `corpus_dir`, or the one that an archive made inside it."""
    for root in (corpus_dir, *sorted(corpus_dir.glob("*"))):
        if (root / marker).exists():
            return root
    raise InputError(f"{corpus_dir} does not hold {corpus}: {marker} is missing")
