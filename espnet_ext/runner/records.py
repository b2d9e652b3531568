"""What each step was run on and what it wrote, so that a rerun can tell what is still current."""

import hashlib
import shlex
from pathlib import Path
from typing import Any

from espnet_ext.errors import InputError, examples
from espnet_ext.files import file_digest, files_under, read_json, read_lines, write_json
from espnet_ext.runner.plan import Step

FORMAT_VERSION = 2
_RENAMED_STEPS = {"cut_encoder": "extract_encoder", "cut_decoder": "extract_decoder"}  # since 0.3.0
Record = dict[str, Any]
Digests = dict[Path, str | None]  # None where a record of format 1 left it unknown


class Records:
    """Files are compared by content. One is read again only if its size or time changed.

    A step's record always has `outputs`, the digests of the files that it is known to have written.
    While it runs, the record has `foreign`: the files of others that lie among its outputs. Once it
    has finished, the record has its `command`, its `version` and the digests of its `inputs`.
    """

    def __init__(self, work_dir: Path) -> None:
        self._work_dir, self._directory = work_dir, work_dir / "records"
        self._cache_file = self._directory / ".digests.json"
        self.reload()

    def reload(self) -> None:
        self._cache = read_json(self._cache_file) if self._cache_file.exists() else {}
        self._records = {file.stem: self._read(file) for file in self._directory.glob("[!.]*.json")}
        for old_name, name in _RENAMED_STEPS.items():
            if old_name in self._records:
                self._records.setdefault(name, self._records.pop(old_name) | {"upgraded": True})

    def why_stale(self, step: Step) -> str | None:
        record = self._records.get(step.name)
        if record is None:
            return "it has not been run"
        if "command" not in record:
            return "it did not finish"
        if record["version"] != step.work.version:
            return "this release does it differently"
        if record["command"] != step.work.command:
            return f"its settings changed ({_difference(record['command'], step.work.command)})"
        now = self.snapshot(step)
        for name in sorted(now.keys() | record["inputs"].keys()):
            if now.get(name) != record["inputs"].get(name):
                return f"{name} changed"
        for file, digest in self.written_by(step).items():
            if not file.is_file():
                return f"{file} is missing"
            if not self.is_as_written(file, digest):
                return f"{file} is not as it was written"
        return None

    def was_started(self, step: Step) -> bool:
        return step.name in self._records

    def written_by(self, step: Step) -> Digests:
        """Among the step's present outputs."""
        files = self._records.get(step.name, {}).get("outputs", {})
        paths = ((self._work_dir / name, digest) for name, digest in files.items())
        return {path: digest for path, digest in paths if step.writes(path)}

    def is_as_written(self, file: Path, digest: str | None) -> bool:
        return digest in (None, self._file_digest(file))

    def left_by_a_kill(self, step: Step) -> list[Path]:
        """What appeared among the outputs since a start whose end nobody saw."""
        foreign = self._records.get(step.name, {}).get("foreign")
        return [] if foreign is None else self._outputs_besides(step, foreign)

    def snapshot(self, step: Step) -> dict[str, str]:
        groups = {str(path): self._input_files(path) for path in step.work.inputs}
        for listing in filter(Path.exists, step.audio_lists):
            groups[f"a file in {listing}"] = [Path(line) for _, line in read_lines(listing)]
        return {name: self._digest(files) for name, files in groups.items()}

    def begin(self, step: Step, foreign: list[Path]) -> None:
        earlier = self._records.get(step.name, {}).get("outputs", {})
        elsewhere = {
            name: digest
            for name, digest in earlier.items()
            if not step.writes(self._work_dir / name)  # as for another corpus
        }
        self._write(step.name, {"outputs": elsewhere, "foreign": list(map(self._name, foreign))})

    def end(self, step: Step, inputs: dict[str, str] | None) -> None:
        """`inputs` is the snapshot from before the step ran, or None if it failed."""
        begun = self._records[step.name]
        written = self._outputs_besides(step, begun["foreign"])
        written += filter(Path.is_file, step.work.outputs)  # whoever had a file of that name before
        outputs = {self._name(file): self._file_digest(file) for file in written}
        record: Record = {"outputs": begun["outputs"] | outputs}
        if inputs is not None:
            record |= {"command": step.work.command, "version": step.work.version, "inputs": inputs}
        self._write(step.name, record)

    def save(self) -> None:
        """Upgraded records go first, as their digests come from the cache as it was."""
        for name, record in self._records.items():
            if record.pop("upgraded", False):
                self._write(name, record)
        write_json(self._cache_file, self._cache)

    def _read(self, file: Path) -> Record:
        record = read_json(file)
        if record.get("format") not in (1, FORMAT_VERSION):
            raise InputError(f"{file} is from a later release; upgrade espnet_ext")
        if record["format"] == FORMAT_VERSION:
            return record
        if "command" not in record:
            return {"outputs": {}, "foreign": [], "upgraded": True}
        # Format 1 listed the outputs without digests. The cache has those that a later step read.
        outputs = {self._name(Path(x)): self._cache.get(x, [None])[-1] for x in record["outputs"]}
        command = [word for word in record["command"] if word != "--"]  # or models download again
        return record | {"command": command, "outputs": outputs, "version": 1, "upgraded": True}

    def _write(self, name: str, record: Record) -> None:
        self._records[name] = record | {"format": FORMAT_VERSION}
        write_json(self._directory / f"{name}.json", self._records[name])

    def _name(self, file: Path) -> str:
        """Relative, so that a copy of the work folder knows its own files."""
        return str(
            file.relative_to(self._work_dir) if file.is_relative_to(self._work_dir) else file
        )

    def _outputs_besides(self, step: Step, foreign: list[str]) -> list[Path]:
        others = {self._work_dir / name for name in foreign}
        return [
            file for path in step.work.outputs for file in files_under(path) if file not in others
        ]

    def _input_files(self, path: Path) -> list[Path]:
        if self._work_dir.is_relative_to(path):  # such as --corpus-dir . with --work-dir work
            return [file for file in files_under(path) if not file.is_relative_to(self._work_dir)]
        return files_under(path)

    def _digest(self, files: list[Path]) -> str:
        total = hashlib.sha256()
        for file in filter(Path.is_file, files):
            total.update(bytes(file) + self._file_digest(file).encode())
        return total.hexdigest()

    def _file_digest(self, file: Path) -> str:
        status = file.stat()
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        if self._cache.get(str(file), [])[:-1] != stamp:
            self._cache[str(file)] = [*stamp, file_digest(file)]
        return self._cache[str(file)][-1]


def _difference(old: list[str], new: list[str]) -> str:
    only = ([each for each in a if each not in b] for a, b in ((old, new), (new, old)))
    was, now = (examples(map(shlex.quote, words), 3) or "none" for words in only)
    return f"was: {was}; now: {now}"
