"""Spreadsheets as users save them, and the commands that take any source."""

import json

import pytest
from lhotse import load_manifest

from espnet_ext.data import spreadsheet
from espnet_ext.data.sources import read_source
from espnet_ext.data.tables import read_table
from espnet_ext.errors import InputError
from tests.commands import espnet_ext, failed, succeeded
from tests.speech import write_audio

CLEAN = [("a", "one, two", "ann"), ("b_é", 'say "hi"', "bo")]


def read(folder, text, name="list.csv"):
    for file in ("clips/a.wav", "clips/b é.wav", "clips/c.wav"):
        write_audio(folder / file)
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_source(folder / name, folder)


@pytest.mark.parametrize(
    "text",
    [
        'path,text,speaker\nclips/a.wav,"one, two",ann\nclips/b é.wav,"say ""hi""",bo\n',
        "\ufeffSpeaker ID;File Name;Transcript;\r\n"
        'ann;a.wav;one, two;\r\n;;;\r\nbo;b é.wav;"say ""hi""";',
        'client_id\tpath\tsentence\tup_votes\nann\ta.wav\tone, two\t2\nbo\tb é.wav\tsay "hi"\t3\n',
        "sep=,\nMy recordings\n\nfile, text, speaker\n"
        'A, "one,\ntwo", ann\nb e\u0301, say "hi", bo\n',
        "audio|text|spk\nC:\\Users\\ann\\clips\\a.wav|one, two|ann\n"
        'audio|text|spk\n/old/b é.WAV|say "hi"|bo',
    ],
)
def test_each_form_reads_as_the_clean_one(tmp_path, text):
    source = read(tmp_path, text)
    assert [(x.id, x.text, x.speaker) for x in source.utterances] == CLEAN and not source.faults
    assert all(len(each.read(8000)) for each in source.utterances)


@pytest.mark.parametrize("separator", ",\t")
def test_a_lone_quote_swallows_no_row(tmp_path, separator):
    text = 'path,sentence\na.wav,"Go on\nb é.wav,it is 5" long\nc.wav,he said"\n'
    source = read(tmp_path, text.replace(",", separator))
    assert [each.text for each in source.utterances] == ['"Go on', 'it is 5" long', 'he said"']


def test_every_row_is_kept_or_reported(tmp_path):
    rows = [
        'a.wav,0:00.1,"0,3",dev,x',
        "a.wav,0.3,0.1,,x",
        "c.wav,,,,x,y",
        ",,,,x",
        "c.wav,soon,,,x",
    ]
    rows += ["c.wav,,,tset,x", "b é.wav,,,,x", "b é.wav,,,,y", "c.wav"]
    source = read(tmp_path, "\n".join(["path,start,end,split,text", *rows]))
    kept = [(x.id, x.start, x.end, x.part, x.text) for x in source.utterances]
    assert kept == [("a-0000010", 0.1, 0.3, "dev", "x"), ("c", 0, None, "train", None)]
    assert [fault.message.split(":")[1] for fault in source.faults] == list("3456789")


def test_a_missing_file_is_not_replaced_by_another_speakers(tmp_path):
    (tmp_path / "bo").mkdir()
    (found,) = read(tmp_path, "path\nbo/a.wav").utterances
    assert found.path.endswith("bo/a.wav")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "path,text\na.wav,été".encode("cp1252"), "not UTF-8"),
        ("a.csv", "path,text\na.wav,x".encode("utf-16"), "not UTF-8"),
        ("a.csv", "a.wav,ann,hello\n", "no header"),
        ("a.csv", "path,text\n", "holds no"),
        ("a.xlsx", "PK", "not a readable workbook"),
        ("a.csv", "path\n" + "a.wav\n" * 200_000, "over 1 MB"),
    ],
    ids=range(6),
)
def test_a_sheet_that_is_refused(tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(spreadsheet, "MAX_MEGABYTES", 1)
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, name)


def test_check_data_lists_every_fault_in_one_pass(tmp_path):
    rows = [
        "a.wav,x",
        "gone.wav,x",
        "empty.wav,x",
        "cut.flac,x",
        "memo.m4a,x",
        "c.wav,x",
        "c.wav,y",
    ]
    read(tmp_path, "\n".join(["path,text", *rows]))
    (tmp_path / "empty.wav").touch()
    (tmp_path / "memo.m4a").write_bytes(b"\0\0\0 ftypM4A " * 9)
    cut = write_audio(tmp_path / "cut.flac", ["bak"] * 9)
    cut.write_bytes(cut.read_bytes()[:9000])
    result = espnet_ext("check-data", tmp_path, "--json")
    report = json.loads(result.stdout)
    assert result.returncode == 1 and report["utterances"] == 1 and len(report["faults"]) == 6
    for name in ("gone.wav", "empty.wav", "cut.flac", "memo.m4a is not readable", "list.csv:8"):
        assert name in str(report["faults"])
    assert "unlabelled: 3 utterances" in succeeded(espnet_ext("check-data", tmp_path / "clips"))


def test_import_data_writes_what_lhotse_and_kaldi_read_and_overwrites_nothing(tmp_path):
    text = "$(touch x) <script> =1+1"
    read(tmp_path, f"path,text,speaker,end\na.wav,{text},zoe,0.25\nc.wav,two,ann,\ngone.wav,x,,")
    out = tmp_path / "out"
    result = espnet_ext("import-data", tmp_path / "list.csv", out, "--speaker-prefix")
    assert "2 utterances" in succeeded(result) and "1 utterances are left out" in result.stderr
    assert read_table(out / "text") == {"ann-c": "two", "zoe-a-0000000": text}
    assert read_table(out / "spk2utt") == {"ann": "ann-c", "zoe": "zoe-a-0000000"}
    cuts = load_manifest(out / "cuts_train.jsonl.gz")
    lengths = [len(each.read(8000)) for each in read_source(out, out).utterances]
    assert [cut.load_audio().shape[1] for cut in cuts] == lengths and lengths[1] == 2000
    assert "not an empty folder" in failed(espnet_ext("import-data", tmp_path / "list.csv", out))
