import html
import itertools
import re

import numpy as np
import pytest

from espnet_ext.data.drafts.subtitles import srt_lines, vtt_lines
from espnet_ext.data.time_marks import Span
from tests.drafts import AWKWARD_WORDS, conversation, draft_of, segment, spoken


def cues_of(*segments):
    """(start, end, lines) of each."""
    cues = []
    for block in "\n".join(srt_lines(draft_of(*segments))).strip().split("\n\n"):
        _, times, *lines = block.split("\n")
        fields = np.array(re.findall(r"\d+", times), int).reshape(2, 4)
        cues.append((*(fields @ [3_600_000, 60_000, 1000, 1] / 1000).tolist(), lines))
    return cues


def test_the_text_of_both_formats():
    draft = draft_of(segment([*spoken("ab", seconds=0.6), Span("c", 3600, 3602.25, 1)]))
    assert "\n".join(srt_lines(draft)) == (
        "1\n00:00:00,000 --> 00:00:01,200\na b\n\n2\n01:00:00,000 --> 01:00:02,250\nc\n"
    )
    assert "\n".join(vtt_lines(draft)) == (
        "WEBVTT\n\n00:00:00.000 --> 00:00:01.200\na b\n\n01:00:00.000 --> 01:00:02.250\nc\n"
    )


@pytest.mark.parametrize("seconds", [0.15, 0.9])
def test_speech_without_a_pause_is_readable_and_complete(seconds):
    labels = ["x" * length for length in np.random.default_rng(0).integers(1, 15, 500)]
    cues = cues_of(segment(spoken(labels, seconds=seconds)))
    assert " ".join(line for *_, lines in cues for line in lines).split() == labels
    assert all(len(lines) <= 2 and max(map(len, lines)) <= 42 for *_, lines in cues)
    assert all(0.5 < end - start <= 7 for start, end, _ in cues)
    assert all(one[1] <= other[0] for one, other in itertools.pairwise(cues))


def test_a_long_phrase_breaks_at_its_widest_gap_or_its_punctuation():
    def first_cue(words):
        return " ".join(cues_of(segment(words))[0][2]).split()

    assert len(first_cue(spoken(["word"] * 7) + spoken(["word"] * 13, 2.4))) == 7
    assert len(first_cue(spoken(["word"] * 12 + ["end."] + ["word"] * 7))) == 13


def test_a_brief_cue_stays_up_but_not_into_the_next_or_past_the_end():
    words = [Span("a", 0, 0.2, 1), Span("b", 0.8, 1, 1), Span("c", 4, 4.2, 1)]
    assert [cue[:2] for cue in cues_of(segment(words, seconds=4.5))] == [
        (0, 0.8),
        (0.8, 1.8),
        (4, 4.5),
    ]


@pytest.mark.parametrize(("letter", "most"), [("语", 21), ("น้", 42)])
def test_a_sentence_without_spaces_is_divided_between_letters(letter, most):
    cues = cues_of(segment([Span(letter * 150, 0, 20, 1)]))
    lines = [line for *_, own in cues for line in own]
    assert "".join(lines) == letter * 150 and (cues[0][0], cues[-1][1]) == (0, 20)
    assert all(re.fullmatch(f"({letter}){{{most // 2},{most}}}", line) for line in lines)


def test_text_is_never_markup():
    labels = [*AWKWARD_WORDS, "x<3", "y>2"]
    words = segment(spoken(labels))
    srt = " ".join(line for *_, lines in cues_of(words) for line in lines)
    assert srt.replace("\u2060", "").split() == labels
    assert not any(markup in srt for markup in ("<i>", "<3", "-->", "{\\"))
    vtt = " ".join(list(vtt_lines(draft_of(words)))[3:])
    assert html.unescape(vtt).split() == labels and not {"<", ">"} & set(vtt)


def test_webvtt_names_the_speakers_in_order_of_time():
    voices = re.findall("<v (.*?)>", "\n".join(vtt_lines(conversation())))
    assert voices == ['&lt;"Bo"&gt;', "Ann", "Ann", "Ann"]
