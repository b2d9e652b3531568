"""The aligner of a model folder, whatever kind of recogniser it holds."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from espnet_ext.alignment.aligner import Aligner
from espnet_ext.alignment.boundary_model import BOUNDARY_FILE, BoundaryModel
from espnet_ext.alignment.scorers import Scorer, ctc_scorer, lfmmi_scorer, mixture_scorer
from espnet_ext.errors import InputError
from espnet_ext.lfmmi.vocabulary import Vocabulary
from espnet_ext.text.cleaner import CLEANER_FILE, Cleaner
from espnet_ext.text.lexicon import Lexicon
from espnet_ext.text.orthography import Cleaning


def aligner_of(
    folder: Path, transcriber: Any, more_words: Path | None, detect_speech: bool
) -> Aligner:
    """`transcriber` is the folder's, and `more_words` a lexicon that overrides its own."""
    file = folder / BOUNDARY_FILE
    boundaries = BoundaryModel.load(file) if file.exists() else None
    if hasattr(transcriber, "scores"):
        units, lexicon, cleaner = Vocabulary.read(folder)
        scorer = lfmmi_scorer(transcriber, units)
    else:
        scorer = _letter_scorer(folder, transcriber, boundaries)
        cleaner = _cleaner_of(folder, scorer)
        lexicon = Lexicon().sounding(cleaner.letters)
    if more_words:
        added = Lexicon.read(more_words)
        lexicon = lexicon.overridden_by(added)
        marks = {each for word in added.entries for each in word if not each.isalnum()}
        cleaner = replace(cleaner, punctuation=cleaner.punctuation + "".join(marks))
    return Aligner(scorer, lexicon, cleaner, boundaries, detect_speech)


def _letter_scorer(folder: Path, transcriber: Any, boundaries: BoundaryModel | None) -> Scorer:
    if getattr(transcriber, "has_ctc", False):
        return ctc_scorer(transcriber)
    if boundaries:
        return mixture_scorer(boundaries, transcriber.sample_rate)
    raise InputError(
        f"{folder} has no CTC branch, and needs {BOUNDARY_FILE} to align; "
        "run its recipe again, which adds that without training"
    )


def _cleaner_of(folder: Path, scorer: Scorer) -> Cleaner:
    """A model of release 0.3.0 has none, and its tokens show how its text was written."""
    if (folder / CLEANER_FILE).exists():
        return Cleaner.read(folder)
    tokens = [name for name, _, _ in scorer.units.contexts[1:]]
    return replace(Cleaning().cleaner_for(tokens), has_spaces=True, word_boundaries=True)
