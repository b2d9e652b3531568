"""TextGrids in Debian's praat, and .eaf files against ELAN's schema."""

import os

import pytest
from lxml import etree

from espnet_ext.data.drafts.elan import write_eaf
from espnet_ext.data.drafts.textgrid import write_textgrid
from espnet_ext.data.drafts.tracks import ALIGNMENT_TIERS
from tests.commands import run, succeeded
from tests.drafts import AWKWARD_WORDS, conversation, draft_of, segment

LIST_INTERVALS = """
Read from file: "a.TextGrid"
tiers = Get number of tiers
for tier to tiers
    name$ = Get tier name: tier
    intervals = Get number of intervals: tier
    for interval to intervals
        start = Get start time of interval: tier, interval
        end = Get end time of interval: tier, interval
        text$ = Get label of interval: tier, interval
        appendInfoLine: name$, tab$, start, tab$, end, tab$, text$
    endfor
endfor
"""


def tiers_in_praat(draft, folder):
    write_textgrid(folder / "a.TextGrid", draft, ALIGNMENT_TIERS)
    (script := folder / "list.praat").write_text(LIST_INTERVALS)
    tiers = {}
    for line in succeeded(run("praat", "--no-pref-files", "--utf8", "--run", script)).splitlines():
        name, start, end, text = line.split("\t")
        tiers.setdefault(name, []).append((float(start), float(end), text))
    return tiers


def test_praat_reads_the_times_and_the_text(tmp_path):
    tiers = tiers_in_praat(conversation(), tmp_path)
    assert len(tiers) == 3 * len(ALIGNMENT_TIERS)
    assert [text for *_, text in tiers['<"Bo"> - words']] == ["", *AWKWARD_WORDS, ""]
    assert tiers["Ann - doubtful"] == [(0, 5, ""), (5, 5.3, "0.25"), (5.3, 10, "")]


def test_praat_reads_the_draft_of_empty_audio(tmp_path):
    assert tiers_in_praat(draft_of(segment([], seconds=0)), tmp_path)["words"] == [(0, 0.001, "")]


@pytest.mark.skipif("EAF_SCHEMA" not in os.environ, reason="set EAF_SCHEMA to ELAN's EAFv2.8.xsd")
@pytest.mark.parametrize("draft", [conversation(), draft_of(segment([]))])
def test_an_eaf_is_valid(tmp_path, draft):
    write_eaf(tmp_path / "a.eaf", draft, tmp_path / "R&D é.wav")
    etree.XMLSchema(file=os.environ["EAF_SCHEMA"]).assertValid(etree.parse(tmp_path / "a.eaf"))
