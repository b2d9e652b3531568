"""From audio of any length and its text to what was read, and when."""

import itertools
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence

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
)
MOST_MISFIT = 6.5
_WHOLE_SECONDS = 28  # a file up to this length is heard in one piece
_SHORTEST_SECONDS = 0.1
_BYTES_IN_MEMORY = 1 << 25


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
        return self.read(blocks, text, READING, MOST_MISFIT)

    def require_check(self) -> None:
        require(
            self._scorer.hears_slips,
            "this model has no CTC branch, so it can align but not check a reading; use an LF-MMI "
            "or a fine-tuned model, such as auto1's exp/fine_tuned/<corpus>/model",
        )

    def read(
        self, blocks: Iterable[np.ndarray], text: str, costs: Costs, most_misfit: float = np.inf
    ) -> Reading:
        """A word is misread above `most_misfit`."""
        passage, rate = self._passage(text), self._scorer.sample_rate
        search, size = PassageSearch(passage, self._scorer.units, costs), 0

        def counted(block: np.ndarray) -> np.ndarray:
            nonlocal size
            size += len(block)
            return block

        with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as waiting:
            count = 0
            for stretch in self._heard(self._stretches(map(counted, blocks)), costs):
                search.advance(stretch.scores.rows)
                pickle.dump(stretch, waiting)
                count += 1
            waiting.seek(0)
            stretches = (pickle.load(waiting) for _ in range(count))
            said = list(self._said(stretches, search, passage))
        words = read_words(passage, said, self._pronouncer.as_text, most_misfit)
        return Reading(words, size / rate)

    def _passage(self, text: str) -> list[PassageWord]:
        passage = passage_of(text, self._cleaner, self._pronouncer)
        foreign = [x.label for x in passage if x.label.isalpha() and not x.pronunciations]
        if 2 * len(foreign) > len(passage):
            raise InputError(
                f"the model has no pronunciation for {examples(foreign)}; give --lexicon"
            )
        return passage

    def _stretches(self, blocks: Iterator[np.ndarray]) -> Iterable[Stretch]:
        rate, start, size = self._scorer.sample_rate, [], 0
        for block in blocks:
            start.append(block)
            if (size := size + len(block)) > _WHOLE_SECONDS * rate:
                whole = itertools.chain(start, blocks)
                return stretches_of_speech(whole, rate, self._detect_speech)
        return [Stretch(0, np.concatenate(start))] if start else []

    def _heard(self, stretches: Iterable[Stretch], costs: Costs) -> Iterator[HeardStretch]:
        rate, frames = self._scorer.sample_rate, 0
        for start, samples in stretches:
            if len(samples) < _SHORTEST_SECONDS * rate or not samples.any():
                continue
            scores, times = self._scorer.frames(samples)
            if len(scores):
                heard, posteriors = self._loop.best_phones(scores), self._loop.posteriors(scores)
                relative = RelativeScores(scores, heard, self._scorer.units, costs)
                yield HeardStretch(
                    start / rate, samples, frames, times, relative, heard, posteriors
                )
                frames += len(scores)

    def _said(
        self,
        stretches: Iterable[HeardStretch],
        search: PassageSearch,
        passage: Sequence[PassageWord],
    ) -> Iterator[Said]:
        """Timed from the start of the recording."""
        visits = search.best_path()
        starts = np.array([visit.start for visit in visits])
        for stretch in stretches:
            limits = stretch.first_frame, stretch.first_frame + len(stretch.times)
            own = visits[slice(*np.searchsorted(starts, limits))]
            said = list(stretch.said(own, passage))
            phones = [each.phones for each in said]
            if own and self._timer:
                labels = [
                    self._pronouncer.as_text(x.heard) if x.word is None else passage[x.word].label
                    for x in said
                ]
                phones = self._timer(stretch.samples, self._scorer.sample_rate, labels, phones)
            for each, spans in zip(said, phones, strict=True):
                yield each._replace(phones=[span.moved(stretch.start) for span in spans])
