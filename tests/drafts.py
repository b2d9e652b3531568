"""Drafts of made-up words."""

from espnet_ext.data.drafts.draft import Draft, Segment
from espnet_ext.data.time_marks import Span
from espnet_ext.data.utterance import Utterance

AWKWARD_WORDS = ['"do"', "<i>", "R&D", "&lt;", "-->", r"{\an8}", "שלום", "مرحبا،", "ŋɔ̃", "𐐷"]


def spoken(labels, start=0.0, seconds=0.3, confidence=1.0):
    """Words without a gap between them."""
    return [
        Span(label, start + n * seconds, start + (n + 1) * seconds, confidence)
        for n, label in enumerate(labels)
    ]


def segment(words, speaker=None, seconds=7200):
    return Segment.of(Utterance("id", "audio.wav", speaker=speaker), seconds, words)


def draft_of(*segments):
    return Draft(list(segments), max(each.end for each in segments))


def conversation():
    """Ann overlaps both herself and the other speaker, whose name needs escaping too."""
    return draft_of(
        segment(spoken(["later"], 2.1), "Ann", 10),
        segment(spoken(AWKWARD_WORDS, 1), '<"Bo">', 10),
        segment([*spoken(["one", "two"], 2), *spoken(["three"], 5, confidence=0.25)], "Ann", 10),
    )
