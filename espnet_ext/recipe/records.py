"""What each finished step was run on, so that a rerun can tell whether it is still current."""

import hashlib
import shlex
from pathlib import Path
from typing import Any

from espnet_ext.errors import examples
from espnet_ext.files import file_digest, files_under, read_json, read_lines, write_json
from espnet_ext.recipe.plan import Step

FORMAT_VERSION = 1


class Records:
    """Inputs are compared by content. A file is read again only if its size or time changed."""

    def __init__(self, work_dir: Path) -> None:
        self._directory = work_dir / "records"
        self._cache_file = self._directory / ".digests.json"
        self._cache = read_json(self._cache_file) if self._cache_file.exists() else {}

    def why_stale(self, step: Step) -> str | None:
        if not self._file(step).exists():
            return "it has not been run"
        record = read_json(self._file(step))
        if "command" not in record:
            return "it did not finish"
        if record["command"] != step.command:
            return f"its settings changed ({_difference(record['command'], step.command)})"
        now = self.snapshot(step)
        for name in sorted(now.keys() | record["inputs"].keys()):
            if now.get(name) != record["inputs"].get(name):
                return f"{name} changed"
        gone = (name for name in record["outputs"] if not Path(name).exists())
        return next((f"{name} is missing" for name in gone), None)

    def was_started(self, step: Step) -> bool:
        return self._file(step).exists()

    def snapshot(self, step: Step) -> dict[str, str]:
        groups = {str(path): self._input_files(path) for path in step.inputs}
        for listing in filter(Path.exists, step.listings):
            groups[f"a file in {listing}"] = [Path(line) for _, line in read_lines(listing)]
        return {name: self._digest(files) for name, files in groups.items()}

    def begin(self, step: Step) -> None:
        write_json(self._file(step), {"format": FORMAT_VERSION})

    def remember(self, step: Step, inputs: dict[str, str]) -> None:
        """`inputs` is the snapshot from before the step ran, so an edit meanwhile is noticed."""
        outputs = [str(file) for path in step.outputs for file in files_under(path)]
        record: dict[str, Any] = {"format": FORMAT_VERSION, "command": step.command}
        write_json(self._file(step), record | {"inputs": inputs, "outputs": outputs})

    def save_cache(self) -> None:
        write_json(self._cache_file, self._cache)

    def _input_files(self, path: Path) -> list[Path]:
        work_dir = self._directory.parent
        if work_dir.is_relative_to(path):  # such as --corpus-dir . with --work-dir work
            return [file for file in files_under(path) if not file.is_relative_to(work_dir)]
        return files_under(path)

    def _file(self, step: Step) -> Path:
        return self._directory / f"{step.name}.json"

    def _digest(self, files: list[Path]) -> str:
        total = hashlib.sha256()
        for file in filter(Path.is_file, files):
            status = file.stat()
            stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
            if self._cache.get(str(file), [])[:-1] != stamp:
                self._cache[str(file)] = [*stamp, file_digest(file)]
            total.update(bytes(file) + self._cache[str(file)][-1].encode())
        return total.hexdigest()


def _difference(old: list[str], new: list[str]) -> str:
    only = ([each for each in a if each not in b] for a, b in ((old, new), (new, old)))
    was, now = (examples(map(shlex.quote, words), 3) or "none" for words in only)
    return f"was: {was}; now: {now}"
