"""ELAN and TextGrid files. tests/peers has Praat itself and ELAN's schema."""

from xml.etree import ElementTree

import pytest
from praatio import textgrid
from pympi import Eaf

from espnet_ext.data.drafts.elan import write_eaf
from espnet_ext.data.drafts.textgrid import write_textgrid
from espnet_ext.data.drafts.tracks import TRANSCRIPT_TIERS
from espnet_ext.data.time_marks import Span
from tests.drafts import AWKWARD_WORDS, conversation, draft_of, segment, spoken


@pytest.fixture(params=["eaf", "TextGrid"])
def tiers_of(request, tmp_path):
    """Writes a draft, and reads back the (start, end, text) of each tier."""
    file = tmp_path / f"a.{request.param}"

    def through_eaf(draft):
        write_eaf(file, draft, tmp_path / "a.wav")
        eaf = Eaf(file)
        return {
            name: [(x[0] / 1000, x[1] / 1000, x[2]) for x in eaf.get_annotation_data_for_tier(name)]
            for name in eaf.get_tier_names()
        }

    def through_textgrid(draft):
        write_textgrid(file, draft, TRANSCRIPT_TIERS)
        grid = textgrid.openTextgrid(file, False, reportingMode="error")
        return {tier.name: list(map(tuple, tier.entries)) for tier in grid.tiers}

    return through_eaf if request.param == "eaf" else through_textgrid


def test_speakers_and_overlaps_get_tiers_of_their_own(tiers_of):
    tiers = tiers_of(conversation())
    assert len(tiers) == 9
    assert tiers["Ann - utterances"] == [(2, 2.6, "one two"), (5, 5.3, "three")]
    assert tiers["Ann - words"] == [(2, 2.3, "one"), (2.3, 2.6, "two"), (5, 5.3, "three")]
    assert tiers["Ann - doubtful"] == [(5, 5.3, "0.25")]
    assert tiers["Ann - utterances 2"] == [(2.1, 2.4, "later")]
    assert tiers['<"Bo"> - utterances'] == [(1, 4, " ".join(AWKWARD_WORDS))]


def test_no_word_is_lost_for_its_times_or_its_characters(tiers_of):
    words = [
        Span("a", 0, 0, 1),
        Span("b\x01", 0, 0.6, 1),
        Span("c", 0.5, 1.2, 1),
        Span("!", 1, 1, 1),
    ]
    tiers = tiers_of(draft_of(segment(words, "Ann", seconds=1)))
    assert [text for *_, text in tiers["words"]] == list("abc!")
    assert tiers["utterances"] == [(0, 1, "a b c !")]


def test_speech_without_a_pause_is_divided(tiers_of):
    utterances = tiers_of(draft_of(segment(spoken(["word"] * 200))))["utterances"]
    assert [end - start for start, end, _ in utterances] == [15] * 4


def test_empty_audio_has_empty_tiers(tiers_of):
    tiers = tiers_of(draft_of(segment([], seconds=0)))
    assert tiers == {"utterances": [], "words": [], "doubtful": []}


def test_an_eaf_links_its_audio_and_makes_words_depend_on_utterances(tmp_path):
    (file := tmp_path / "drafts/a.eaf").parent.mkdir()
    write_eaf(file, draft_of(segment(spoken("ab"), "Ann")), tmp_path / "R&D é.flac")
    root = ElementTree.parse(file)
    media, words = root.find(".//MEDIA_DESCRIPTOR"), root.find("TIER[@TIER_ID='words']")
    assert media.get("MEDIA_URL") == f"file://{tmp_path.resolve()}/R&D é.flac"
    assert media.get("RELATIVE_MEDIA_URL") == "../R&D é.flac"
    assert (words.get("PARENT_REF"), words.get("PARTICIPANT")) == ("utterances", "Ann")
    kind = root.find(f"*[@LINGUISTIC_TYPE_ID='{words.get('LINGUISTIC_TYPE_REF')}']")
    assert kind.get("CONSTRAINTS") == "Included_In"


@pytest.mark.parametrize(
    ("name", "mime_type"), [("a.WAV", "audio/x-wav"), ("a.mp3", "audio/*"), ("a.mp4", "video/mp4")]
)
def test_an_eaf_says_what_kind_of_media_it_links(tmp_path, name, mime_type):
    write_eaf(tmp_path / "a.eaf", draft_of(segment([])), tmp_path / name)
    assert Eaf(tmp_path / "a.eaf").media_descriptors[0]["MIME_TYPE"] == mime_type
