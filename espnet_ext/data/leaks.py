"""The one filter that keeps dev and test sets out of training, and its record for the results."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from espnet_ext.data.audio_copies import AudioIndex
from espnet_ext.data.near_copies import SentenceIndex
from espnet_ext.data.parts import held_out_sets_in, read_utterances
from espnet_ext.data.splits import speaker_of
from espnet_ext.data.tables import read_table
from espnet_ext.data.utterance import Utterance, is_test
from espnet_ext.errors import examples
from espnet_ext.files import write_json
from espnet_ext.progress import note

_LONGEST_EXAMPLE = 60


class HeldOut:
    """The dev and test sets of some split corpora. Use `text in held_out.sentences`, and so on."""

    def __init__(self, *splits: Path) -> None:
        self._sets = [part for split in splits for part in held_out_sets_in(split)]

    @cached_property
    def texts(self) -> list[str]:
        return [text for part in self._sets for text in read_table(part / "text").values()]

    @cached_property
    def sentences(self) -> SentenceIndex:
        return SentenceIndex(self.texts)

    @cached_property
    def audio(self) -> AudioIndex:
        return AudioIndex(each for part in self._sets for each in read_utterances(part))


class LeakLog:
    """What one step found of the held-out sets on each route into training, and did about it."""

    def __init__(self) -> None:
        self.entries: list[dict[str, Any]] = []

    def filtered[Item](
        self,
        route: str,
        items: Iterable[Item],
        is_leak: Callable[[Item], bool],
        name_of: Callable[[Item], str],
    ) -> Iterator[Item]:
        """The `items` that are no leaks. `route` says what they are, such as "lines of a.txt"."""
        total, leaks = 0, []
        for item in items:
            total += 1
            if is_leak(item):
                leaks.append(name_of(item)[:_LONGEST_EXAMPLE])
            else:
                yield item
        self.add(route, len(leaks), total, "left out")
        if leaks:
            note(
                f"{len(leaks)} of {total} {route} repeat the dev or test sets, and are left out: "
                + examples(leaks, 3)
            )

    def add(self, route: str, found: int | None, checked: int | None, action: str) -> None:
        entry = {"route": route, "checked": checked, "found": found, "action": action}
        if entry not in self.entries:  # as from each variant of a sweep
            self.entries.append(entry)

    def not_checked(self, route: str) -> None:
        self.add(route, None, None, "not checked")


@contextmanager
def leak_log(path: Path | None) -> Iterator[LeakLog]:
    """A new log, which is written to `path` at the end."""
    log = LeakLog()
    yield log
    if path:
        write_json(path, log.entries)


def count_repeated(test: Sequence[Utterance], others: Iterable[Utterance]) -> int:
    """How many of `test` have a near copy among the transcripts of `others`."""
    index = SentenceIndex(each.text or "" for each in test)
    return len(index.copied_by(each.text or "" for each in others))


def count_heard(test: Sequence[Utterance], others: Iterable[Utterance]) -> int:
    """How many of `test` are by a speaker of `others`."""
    speakers = set(map(speaker_of, others))
    return sum(speaker_of(each) in speakers for each in test)


def overlaps(parts: dict[str, list[Utterance]]) -> Iterator[str]:
    """What a source's own test sets share with its other parts, for `check-data`."""
    for name in filter(is_test, parts):
        test, audio = parts[name], AudioIndex(parts[name])
        for other in sorted(parts.keys() & {"train", "unlabelled"}):
            for kind, count in (("sentence", count_repeated), ("speaker", count_heard)):
                if shared := count(test, parts[other]):
                    share = f"{shared} of {len(test)} utterances of {name}"
                    yield f"{share} have a {kind} that {other} has too"
            if copies := [each.id for each in parts[other] if each in audio]:
                yield f"{len(copies)} utterances of {other} are audio of {name}, as {copies[0]}"
