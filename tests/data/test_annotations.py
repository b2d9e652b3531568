"""ELAN, TextGrid, CHAT and subtitle files, and the choice of their tiers."""

import json

import pytest
from praatio import textgrid

from espnet_ext.data.manifests import read_manifests
from espnet_ext.data.sources import read_source
from espnet_ext.errors import InputError
from espnet_ext.steps.data import import_source
from tests.commands import espnet_ext, succeeded
from tests.speech import write_audio

SLOTS = {1: 100, 2: 900, 3: 1000, 4: 1800, 5: None}
SRT = "1\n00:00:00,100 --> 00:00:00,900\n<i>one</i>\ntwo\n"
CHAT = """@UTF8
@Begin
@Participants:\tCHI Target_Child, MOT Eva Mother
@ID:\teng|c|CHI|3;06.02|female|||Target_Child|||
@Media:\ttape, audio
*CHI:\t<I want> [/] I want &-um goed [: went] ice+cream &=laughs no:: ? \x15100_900\x15
%pho:\tai want
*MOT:\tone \x151000_1200\x15 two
\tthree +... \x151200_1800\x15
*MOT:\tno time .
*CHI:\txxx it . \x151800_1900\x15
@End
"""


def aligned(key, first, last, text):
    return (
        f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{key}" TIME_SLOT_REF1="t{first}" '
        f'TIME_SLOT_REF2="t{last}"><ANNOTATION_VALUE>{text}</ANNOTATION_VALUE>'
        "</ALIGNABLE_ANNOTATION></ANNOTATION>"
    )


def referring(key, parent, text, previous=None):
    after = f' PREVIOUS_ANNOTATION="a{previous}"' if previous else ""
    return (
        f'<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a{key}" ANNOTATION_REF="a{parent}"{after}>'
        f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>"
    )


def tier(name, *annotations, **attributes):
    more = "".join(f' {key.upper()}="{value}"' for key, value in attributes.items())
    return f'<TIER TIER_ID="{name}"{more}>{"".join(annotations)}</TIER>'


def write_elan(path, *tiers, media=""):
    slots = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="t{key}"' + (f' TIME_VALUE="{time}"/>' if time else "/>")
        for key, time in SLOTS.items()
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f'<ANNOTATION_DOCUMENT VERSION="3.0"><HEADER>{media}</HEADER>'
        f"<TIME_ORDER>{slots}</TIME_ORDER>{''.join(tiers)}</ANNOTATION_DOCUMENT>"
    )


def record(path):
    return write_audio(path, ["bak", "dio"] * 4)


def segments(path, tiers=""):
    source = read_source(path, path, tiers=tiers)
    return [(x.start, x.end, x.text, x.speaker) for x in source.utterances]


@pytest.fixture
def interview(tmp_path):
    record(tmp_path / "in/a.wav")
    write_elan(
        tmp_path / "in/a.eaf",
        tier("ref@A", aligned(1, 1, 2, "001"), aligned(2, 3, 4, "002"), participant="Ann Lee"),
        tier("tx@A", referring(3, 1, "one two"), parent_ref="ref@A"),
        tier("words", referring(5, 3, "two", 4), referring(4, 3, "one"), parent_ref="tx@A"),
        tier("timed", aligned(7, 5, 4, "four"), aligned(6, 3, 5, "three"), parent_ref="ref@A"),
        tier("gloss", referring(8, 7, "4"), referring(9, 6, "3"), parent_ref="timed"),
        tier("tx@B", aligned(10, 1, 2, "yes")),
    )
    return tmp_path / "in"


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("tx@A", [(0.1, 0.9, "one two", "Ann_Lee"), (1.0, 1.8, None, "Ann_Lee")]),
        ("words", [(0.1, 0.9, "one two", "Ann_Lee"), (1.0, 1.8, None, "Ann_Lee")]),
        ("timed", [(1.0, 1.8, "three four", "Ann_Lee")]),
        ("gloss", [(1.0, 1.8, "3 4", "Ann_Lee")]),
        ("tx@B", [(0.1, 0.9, "yes", "tx@B")]),
    ],
)
def test_each_kind_of_elan_tier(interview, name, wanted):
    assert segments(interview, name) == segments(interview / "a.eaf", name) == wanted


def test_several_tiers_are_listed_and_never_guessed(interview, tmp_path):
    result = espnet_ext("check-data", interview, "--json")
    report = json.loads(result.stdout)
    assert result.returncode == 1 and not report["utterances"] and "--tiers" in report["faults"][0]
    assert [(x["name"], x["example"]) for x in report["tiers"][:2]] == [
        ("ref@A", "001"),
        ("tx@A", "one two"),
    ]
    output = succeeded(espnet_ext("check-data", interview, "--tiers", "tx@*"))
    assert "tier 'tx@B' (used)" in output and "train: 2 utterances, 2 speakers" in output
    with pytest.raises(InputError, match="several tiers"):
        import_source(interview, tmp_path / "out")


def test_the_import_step_keeps_segments_and_sets_other_speech_aside(interview, tmp_path):
    record(interview / "b.wav")
    import_source(interview, tmp_path / "out", tiers="tx@A, tx@B")
    found = read_manifests(tmp_path / "out").utterances
    assert {x.id: (x.part, x.recording, x.start) for x in found} == {
        "a-0000010-Ann_Lee": ("train", "a", 0.1),
        "a-0000010-tx@B": ("train", "a", 0.1),
        "a-0000100": ("unlabelled", "a", 1.0),
        "b": ("unlabelled", None, 0.0),
    }


def test_a_misspelt_tier(interview):
    with pytest.raises(InputError, match="did you mean 'words'"):
        read_source(interview, interview, tiers="wrods").usable()
    assert "did you mean 'words'" in str(read_source(interview, interview, tiers="tx@B,wrds").notes)


def test_linked_media_with_an_offset_and_a_video_of_the_same_session(tmp_path):
    record(tmp_path / "sound/my take.wav")
    (tmp_path / "camera.mp4").touch()
    media = (
        '<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/x/camera.mp4" RELATIVE_MEDIA_URL="../camera.mp4"/>'
        '<MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/x/my%20take.wav" TIME_ORIGIN="500"/>'
    )
    write_elan(tmp_path / "elan/a.eaf", tier("A", aligned(1, 1, 2, "one")), media=media)
    (found,) = read_source(tmp_path, tmp_path).utterances
    assert (found.recording, found.start, found.end) == ("my_take", 0.6, 1.4)


@pytest.mark.parametrize("form", ["short_textgrid", "long_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_textgrid(tmp_path, form, encoding):
    record(tmp_path / "a.wav")
    grid, path = textgrid.Textgrid(), tmp_path / "a.TextGrid"
    grid.addTier(textgrid.IntervalTier("Ann", [(0.1, 0.9, 'é "x"'), (1, 2, "last\none")], 0, 2))
    grid.addTier(textgrid.PointTier("tones", [(0.5, "H")], 0, 2))
    grid.save(str(path), form, includeBlankSpaces=True)
    path.write_text(path.read_text().strip(), encoding, newline="\r\n")
    assert segments(tmp_path) == [(0.1, 0.9, 'é "x"', "Ann"), (1, 2, "last one", "Ann")]


def test_chat(tmp_path):
    record(tmp_path / "tape.wav")
    (tmp_path / "visit.cha").write_text(CHAT)
    child = (0.1, 0.9, "I want I want um goed ice cream no", "tape-CHI")
    assert segments(tmp_path) == [child, (1.0, 1.8, "one two three", "Eva-MOT")]
    assert segments(tmp_path, "pho@CHI") == [(0.1, 0.9, "ai want", "tape-CHI")]
    assert "1 utterances have no time" in read_source(tmp_path, tmp_path).faults[0].message
    source = read_source(tmp_path, tmp_path, tiers="CHI")
    assert [(x.age, x.gender) for x in source.utterances] == [("3", "female")]
    assert not source.faults and "1 utterances with xxx" in str(source.notes)


def test_subtitles(tmp_path):
    for name in ("a", "b"):
        record(tmp_path / f"{name}.wav")
    (tmp_path / "a.en.srt").write_text(SRT + "\n2\n00:00:01 --> soon\nlost\n")
    (tmp_path / "b.vtt").write_text(
        "WEBVTT\n\ncue\n00:01.000 --> 00:01.800 align:start\n<v Bo>a &amp; b\n\nNOTE not speech\n"
    )
    assert segments(tmp_path, "any") == [(0.1, 0.9, "one two", None), (1.0, 1.8, "a & b", "Bo")]
    (fault,) = read_source(tmp_path, tmp_path).faults
    assert "a.en.srt: line 6" in fault.message


@pytest.mark.parametrize("name", ["a.eaf", "a.TextGrid", "a.cha", "a.srt", "a.vtt"])
def test_a_damaged_file_is_a_fault_and_its_speech_is_not_unlabelled(tmp_path, name):
    record(tmp_path / "a.wav")
    (tmp_path / name).write_text("something else\n")
    source = read_source(tmp_path, tmp_path)
    assert not source.utterances and name in source.faults[0].message


def test_a_missing_recording_stops_a_test_set(tmp_path):
    (tmp_path / "test").mkdir()
    (tmp_path / "test/a.srt").write_text(SRT)
    with pytest.raises(InputError, match="its recording a is missing"):
        read_source(tmp_path, tmp_path).usable()


def test_one_transcript_for_each_recording_and_the_others_are_named(tmp_path):
    record(tmp_path / "a.wav")
    (tmp_path / "a.srt").write_text(SRT)
    (tmp_path / "a.txt").write_text("plain")
    write_elan(tmp_path / "a.eaf", tier("A", aligned(1, 1, 2, "elan")))
    for tiers, text, unread in [("", "plain", "a.eaf"), ("A", "elan", "a.txt")]:
        source = read_source(tmp_path, tmp_path, tiers=tiers)
        assert [each.text for each in source.utterances] == [text]
        assert unread in str(source.notes) and "a.srt" in str(source.notes)
    alone = read_source(tmp_path / "a.wav", tmp_path)
    assert [each.id for each in alone.utterances] == ["a"] and "a.eaf" in str(alone.notes)


def test_subtitles_in_two_languages_are_not_guessed_between(tmp_path):
    record(tmp_path / "a.wav")
    for language in ("en", "fr"):
        (tmp_path / f"a.{language}.srt").write_text(SRT)
    source = read_source(tmp_path, tmp_path)
    assert not source.utterances and "keep one" in source.faults[0].message
