"""Long recordings with one untimed transcript each, as utterances that can be trained on.

No recogniser exists yet, so a boundary model finds the transcripts in the audio. Without enough
short utterances, it learns from a first guess, and then again from what it has found.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from espnet_ext.alignment.aligner import TRANSCRIPT, Aligner
from espnet_ext.alignment.boundary_training import MOST_SECONDS, examples_of, train_boundary_model
from espnet_ext.alignment.first_guess import guessed_words
from espnet_ext.alignment.passage import passage_of
from espnet_ext.alignment.pieces import Piece, pieces_of
from espnet_ext.alignment.pronouncer import Pronouncer
from espnet_ext.alignment.scorers import mixture_scorer
from espnet_ext.data.long_recordings import part_of
from espnet_ext.data.segmenter import stretches_of_speech
from espnet_ext.data.utterance import Fault, Source, Utterance
from espnet_ext.errors import InputError
from espnet_ext.progress import note, with_progress
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.lexicon import Lexicon

_RATE = 16000
_ROUNDS_AFTER_A_GUESS = 2
_ENOUGH_SHORT_SECONDS = 300  # of utterances that need no cutting. With fewer, guesses are added
_LEAST_FOUND_SHARE = 0.25  # of a transcript. A smaller one is probably chance
_NOT_LEARNT = (
    "it is too long to train on, and could not be cut. Give each sentence of its transcript a line "
    "or a full stop, or add five minutes of single sentences"
)


def with_long_transcribed_cut(
    source: Source, long: Sequence[Utterance], cleaner: Cleaner, max_seconds: float
) -> Source:
    """Replace the utterances `long` by those pieces of them whose words are found."""
    ids = {each.id for each in long}
    kept = [each for each in source.utterances if each.id not in ids]
    short = [each for each in kept if each.part == "train" and each.text]
    lexicon, faults = Lexicon().sounding(cleaner.letters), list(source.faults)

    def aligner_from(utterances: list[Utterance]) -> Aligner:
        model = train_boundary_model(examples_of(utterances, _RATE, lexicon, cleaner), _RATE)
        return Aligner(mixture_scorer(model, _RATE), lexicon, cleaner, model)

    found = list[Utterance]()
    if sum(each.seconds() for each in short) < _ENOUGH_SHORT_SECONDS:
        found = _enough(piece for each in long for piece in _guessed(each, cleaner, lexicon))
        for _ in with_progress(range(_ROUNDS_AFTER_A_GUESS), _ROUNDS_AFTER_A_GUESS):
            aligner = aligner_from(short + found)
            found = _enough(x for each in long for x in _found(each, aligner, max_seconds))
    aligner = aligner_from(short + found)
    wordiest = max(long, key=lambda each: len(each.text or ""))
    if _finds_any_text(wordiest, aligner, cleaner, max_seconds):
        faults += (Fault(each.part, f"{each.id}: {_NOT_LEARNT}") for each in long)
        return replace(source, utterances=kept, faults=faults)
    for each in long:
        own = _found(each, aligner, max_seconds)
        if (share := _share_of(each, own)) < _LEAST_FOUND_SHARE:
            problem = f"only {share:.0%} of its transcript is found in it. Is it the right text?"
            faults.append(Fault(each.part, f"{each.id}: {problem}"))
        else:
            note(f"{each.id} is cut into {len(own)} utterances, with {share:.0%} of its transcript")
            kept += own
    return replace(source, utterances=kept, faults=faults)


def _finds_any_text(
    whole: Utterance, aligner: Aligner, cleaner: Cleaner, max_seconds: float
) -> bool:
    """A model that has learnt nothing finds the words in reverse order too."""
    text = whole.text or ""
    backwards = " ".join(reversed(text.split())) if cleaner.word_boundaries else text[::-1]
    found = _found(replace(whole, text=backwards), aligner, max_seconds)
    return _share_of(whole, found) >= _LEAST_FOUND_SHARE


def _enough(pieces: Iterator[Utterance]) -> list[Utterance]:
    """Later recordings are not even read."""
    taken, seconds = [], 0.0
    for piece in pieces:
        taken.append(piece)
        if (seconds := seconds + piece.seconds()) > MOST_SECONDS:
            break
    return taken


def _guessed(whole: Utterance, cleaner: Cleaner, lexicon: Lexicon) -> list[Utterance]:
    passage = passage_of(whole.text or "", cleaner, Pronouncer((), lexicon))
    stretches = [
        (start / _RATE, (start + len(samples)) / _RATE, _seconds_of_sound(samples))
        for start, samples in stretches_of_speech(whole.blocks(_RATE), _RATE)
    ]
    ranges = guessed_words(passage, [seconds for *_, seconds in stretches]) if stretches else []
    pieces = [
        Piece(start, end, "".join(passage[index].written for index in own))
        for (start, end, _), own in zip(stretches, ranges, strict=True)
        if own
    ]
    return _utterances(whole, pieces)


def _seconds_of_sound(samples: np.ndarray) -> float:
    """Without the pauses, which are 25 dB below its loud parts for a tenth of a second."""
    power = np.array([each.mean() for each in np.array_split(samples**2, len(samples) // 1600 + 1)])
    return float((power >= np.percentile(power, 90) / 300).mean()) * len(samples) / _RATE


def _found(whole: Utterance, aligner: Aligner, max_seconds: float) -> list[Utterance]:
    try:
        reading = aligner.read(whole.blocks(_RATE), whole.text or "", TRANSCRIPT)
    except InputError:  # nearly all its letters are unknown
        return []
    return _utterances(whole, list(pieces_of(reading, max_seconds)))


def _utterances(whole: Utterance, pieces: Sequence[Piece]) -> list[Utterance]:
    speaker = whole.speaker or whole.id
    return [replace(part_of(whole, *piece), speaker=speaker) for piece in pieces]


def _share_of(whole: Utterance, pieces: Sequence[Utterance]) -> float:
    """Of its transcript's letters."""
    total, *own = (sum(map(str.isalnum, each.text or "")) for each in (whole, *pieces))
    return sum(own) / max(total, 1)
