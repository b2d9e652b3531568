"""From audio of any length and its text to what was read, and when."""

import itertools
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from espnet_ext.alignment.boundaries import Timer
from espnet_ext.alignment.boundary_model import BoundaryModel
from espnet_ext.alignment.heard_stretch import HeardStretch, Said
from espnet_ext.alignment.passage import PassageWord, passage_of
from espnet_ext.alignment.passage_search import PassageSearch
from espnet_ext.alignment.pronouncer import Pronouncer
from espnet_ext.alignment.relative_scores import Costs, RelativeScores
from espnet_ext.alignment.results import Alignment, Reading
from espnet_ext.alignment.scorers import Scorer
from espnet_ext.alignment.statuses import read_words
from espnet_ext.config import require
from espnet_ext.data.segmenter import Stretch, stretches_of_speech
from espnet_ext.errors import InputError, examples
from espnet_ext.lfmmi.phone_loop import PhoneLoop
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.lexicon import Lexicon
from espnet_ext.windows import in_windows

# A transcript is trusted unless the audio is clearly against it. A reader may well stray.
TRANSCRIPT = Costs(
    heard_phone=4.0,
    pause=1.5,
    misread=12.0,
    inserted=12.0,
    skipped=16.0,
    jump=30.0,
    repeated=20.0,
    repeated_word=2.0,
)
READING = Costs(
    heard_phone=2.5,
    pause=0.0,
    misread=3.0,
    inserted=5.0,
    skipped=2.5,
    jump=12.0,
    repeated=0.0,
    repeated_word=1.3,
    most_misfit=6.5,
)
_WHOLE_SECONDS = 28  # a file up to this length is heard in one piece
_SHORTEST_SECONDS = 0.1
_WINDOW_SECONDS = 120  # are heard together, from however many recordings
_BYTES_IN_MEMORY = 1 << 25
Recording = tuple[Iterable[np.ndarray], list[PassageWord]]


class _Hearing:
    """One recording's stretches wait here until the search has seen them all."""

    def __init__(self, passage: list[PassageWord], search: PassageSearch) -> None:
        self.passage, self.search = passage, search
        self.samples = self.frames = self._count = 0
        self._waiting = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115

    def counted(self, block: np.ndarray) -> np.ndarray:
        self.samples += len(block)
        return block

    def add(self, stretch: HeardStretch) -> None:
        self.search.advance(stretch.scores.rows)
        pickle.dump(replace(stretch, first_frame=self.frames), self._waiting)
        self.frames += len(stretch.times)
        self._count += 1

    def stretches(self) -> Iterator[HeardStretch]:
        with self._waiting as file:
            file.seek(0)
            yield from (pickle.load(file) for _ in range(self._count))


class Aligner:
    """It goes through the speech twice: to find the words, and to time them.

    Args:
        boundaries: without one, times come from the scorer's own frames.
        detect_speech: in a long recording, hear only what the speech detector finds.
    """

    def __init__(
        self,
        scorer: Scorer,
        lexicon: Lexicon,
        cleaner: Cleaner,
        boundaries: BoundaryModel | None,
        detect_speech: bool = True,
    ) -> None:
        self._scorer, self._cleaner, self._detect_speech = scorer, cleaner, detect_speech
        self._pronouncer = Pronouncer(scorer.units.names, lexicon, scorer.spell)
        self._timer = boundaries and Timer(boundaries, lexicon)
        self._loop = PhoneLoop(scorer.units)

    def align(self, blocks: Iterable[np.ndarray], text: str) -> Alignment:
        """`blocks` are a recording's (N,) samples at the model's rate, in pieces of any size."""
        return Alignment.of(self.read(blocks, text, TRANSCRIPT))

    def check(self, blocks: Iterable[np.ndarray], text: str) -> Reading:
        self.require_check()
        return self.read(blocks, text, READING)

    def require_check(self) -> None:
        require(
            self._scorer.hears_slips,
            "this model has no CTC branch, so it can align but not check a reading; use an LF-MMI "
            "or a fine-tuned model, such as auto1's exp/fine_tuned/<corpus>/model",
        )

    def read(self, blocks: Iterable[np.ndarray], text: str, costs: Costs) -> Reading:
        (reading,) = self.read_each([(blocks, self.passage(text))], costs)
        return reading

    def read_each(self, recordings: Iterable[Recording], costs: Costs) -> Iterator[Reading]:
        """Faster than `read` for each, as short recordings are heard together."""
        rate = self._scorer.sample_rate
        for window in in_windows(
            self._all_stretches(recordings, costs),
            # A recording's end counts as a second, so that empty ones cannot pile up.
            lambda item: len(item[1].samples) if item[1] else rate,
            _WINDOW_SECONDS * rate,
        ):
            heard = iter(self._heard([stretch for _, stretch in window if stretch], costs))
            for hearing, stretch in window:
                if stretch is None:
                    said, as_text = list(self._said(hearing)), self._pronouncer.as_text
                    words = read_words(hearing.passage, said, as_text, costs.most_misfit)
                    yield Reading(words, hearing.samples / rate)
                elif own := next(heard):
                    hearing.add(own)

    def passage(self, text: str) -> list[PassageWord]:
        passage = passage_of(text, self._cleaner, self._pronouncer)
        foreign = [x.label for x in passage if x.label.isalpha() and not x.pronunciations]
        if 2 * len(foreign) > len(passage):
            raise InputError(
                f"the model has no pronunciation for {examples(foreign)}; give --lexicon"
            )
        return passage

    def _all_stretches(
        self, recordings: Iterable[Recording], costs: Costs
    ) -> Iterator[tuple[_Hearing, Stretch | None]]:
        """None marks the end of a recording."""
        shortest = _SHORTEST_SECONDS * self._scorer.sample_rate
        for blocks, passage in recordings:
            hearing = _Hearing(passage, PassageSearch(passage, self._scorer.units, costs))
            for stretch in self._stretches(map(hearing.counted, blocks)):
                if len(stretch.samples) >= shortest and stretch.samples.any():
                    yield hearing, stretch
            yield hearing, None

    def _stretches(self, blocks: Iterator[np.ndarray]) -> Iterable[Stretch]:
        rate, start, size = self._scorer.sample_rate, [], 0
        for block in blocks:
            start.append(block)
            if (size := size + len(block)) > _WHOLE_SECONDS * rate:
                whole = itertools.chain(start, blocks)
                return stretches_of_speech(whole, rate, self._detect_speech)
        return [Stretch(0, np.concatenate(start))] if start else []

    def _heard(self, stretches: Sequence[Stretch], costs: Costs) -> list[HeardStretch | None]:
        """None for a stretch that is too short for one frame."""
        scored = self._scorer.frames([stretch.samples for stretch in stretches])
        frames = {index: own for index, own in enumerate(scored) if len(own.scores)}
        all_posteriors = (
            self._loop.posteriors([x.scores for x in frames.values()]) if frames else []
        )
        results: list[HeardStretch | None] = [None] * len(stretches)
        for (index, (scores, times)), posteriors in zip(
            frames.items(), all_posteriors, strict=True
        ):
            (start, samples), heard = stretches[index], self._loop.best_phones(scores)
            relative = RelativeScores(scores, heard, self._scorer.units, costs)
            seconds = start / self._scorer.sample_rate
            results[index] = HeardStretch(seconds, samples, times, relative, heard, posteriors)
        return results

    def _said(self, hearing: _Hearing) -> Iterator[Said]:
        """Timed from the start of the recording."""
        visits, passage = hearing.search.best_path(), hearing.passage
        starts = np.array([visit.start for visit in visits])
        for stretch in hearing.stretches():
            limits = stretch.first_frame, stretch.first_frame + len(stretch.times)
            own = visits[slice(*np.searchsorted(starts, limits))]
            said = list(stretch.said(own, passage))
            phones = [each.phones for each in said]
            if own and self._timer:
                labels = [
                    "".join(x.heard) if x.word is None else passage[x.word].label for x in said
                ]
                phones = self._timer(stretch.samples, self._scorer.sample_rate, labels, phones)
            for each, spans in zip(said, phones, strict=True):
                yield each._replace(phones=[span.moved(stretch.start) for span in spans])
