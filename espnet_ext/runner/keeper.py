"""The one rule for writing: a step removes or replaces only what it wrote itself.

No step clears its own outputs. Before one starts, the `Keeper` removes the files that its last run
wrote, and puts whatever else is at risk under earlier/<number>/, at the same relative path.
"""

import filecmp
import itertools
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from espnet_ext.errors import examples
from espnet_ext.files import files_under
from espnet_ext.runner.job import say
from espnet_ext.runner.plan import Step
from espnet_ext.runner.records import Records
from espnet_ext.scoring.results_file import RESULTS_FILE, files_of_results


class Keeper:
    """For one run of a recipe."""

    def __init__(self, work_dir: Path, records: Records) -> None:
        self._work_dir, self._records = work_dir, records
        self._results: list[Path] | None = None  # kept together, or not at all
        self._others: list[Path] = []

    def make_way_for(self, step: Step) -> list[Path]:
        """Return the files among the step's outputs that are someone else's. They stay in place."""
        if self._results is None:
            self._results = self._keep(self._unkept_results())
        written, doubtful = self._records.written_by(step), set(self._records.left_by_a_kill(step))
        foreign, removed = [], []
        for file in (file for output in step.work.outputs for file in files_under(output)):
            if file not in written and file not in doubtful:
                foreign.append(file)
            elif file in written and not self._records.is_as_written(file, written[file]):
                self._others += self._keep([file])
                removed.append(file)
            elif not step.work.resumes:
                self._others += self._keep([file] if file in doubtful else [])
                removed.append(file)
        self._others += self._keep(foreign)  # the step may write a file of the same name
        for file in removed:
            self._remove(file)
        return foreign

    def settle(self) -> None:
        """Drop what was kept needlessly, and say where the rest is."""
        results = self._results or []
        if all(map(self._is_unchanged, results)):
            needless, results = results, []
        else:
            needless = []
            say(f"The earlier models and their results are in {self._folder}")
        others = [file for file in dict.fromkeys(self._others) if file not in results]
        replaced = [file for file in others if not self._is_unchanged(file)]
        for file in {*needless, *others} - set(replaced):
            self._remove(self._place_of(file))
        if replaced:
            names = examples((str(file.relative_to(self._work_dir)) for file in replaced), 3)
            say(f"Files that no finished step wrote were moved to {self._folder}: {names}")

    @cached_property
    def _folder(self) -> Path:
        folders = (self._work_dir / "earlier" / str(number) for number in itertools.count(1))
        return next(folder for folder in folders if not folder.exists())

    def _place_of(self, file: Path) -> Path:
        return self._folder / file.relative_to(self._work_dir)

    def _unkept_results(self) -> list[Path]:
        """A run that stopped early has kept them already."""
        results = self._work_dir / RESULTS_FILE
        if not results.exists():
            return []
        kept = self._work_dir.glob(f"earlier/*/{RESULTS_FILE}")
        if any(each.stat().st_mtime_ns == results.stat().st_mtime_ns for each in kept):
            return []
        return files_of_results(results)

    def _keep(self, files: Iterable[Path]) -> list[Path]:
        """A hard link takes no room, and outlives the file's removal or replacement."""
        inside = [file for file in files if file.is_relative_to(self._work_dir)]
        for file in inside:
            if not (place := self._place_of(file)).exists():
                place.parent.mkdir(parents=True, exist_ok=True)
                try:
                    os.link(file.resolve(), place)
                except OSError:  # another disk, or a file system without links
                    shutil.copy2(file, place)
        return inside

    def _is_unchanged(self, file: Path) -> bool:
        place = self._place_of(file)
        return file.is_file() and (file.samefile(place) or filecmp.cmp(file, place, shallow=False))

    def _remove(self, file: Path) -> None:
        """With the folders that this leaves empty."""
        file.unlink()
        with suppress(OSError):
            for folder in itertools.takewhile(self._work_dir.__ne__, file.parents):
                folder.rmdir()
