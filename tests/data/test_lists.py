"""Other toolkits' lists, their time columns, and the parts and speakers that names give."""

import zipfile

import pytest

from espnet_ext.data.sources import read_source
from espnet_ext.errors import InputError
from tests.speech import write_audio


def read(folder, files, source=""):
    """`files` has the text of each file, or None for audio."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text is None:
            write_audio(folder / name)
        else:
            (folder / name).write_text(text)
    return read_source(folder / source, folder)


def write_workbook(path, worksheets, merged=""):
    def cell(value):
        if value == "#REF!":
            return f'<c t="e"><v>{value}</v></c>'
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationship Id="{}" Type="' + office + '/{}" Target="{}"/>'
    sheets = links = ""
    with zipfile.ZipFile(path, "w") as book:
        for n, (name, rows) in enumerate(worksheets.items(), 1):
            sheets += f'<sheet name="{name}" sheetId="{n}" r:id="r{n}"/>'
            links += link.format(f"r{n}", "worksheet", f"worksheets/{n}.xml")
            body = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            merges = f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>' if merged else ""
            content = f"<worksheet><sheetData>{body}</sheetData>{merges}</worksheet>"
            book.writestr(f"xl/worksheets/{n}.xml", content)
        content = f'<workbook xmlns:r="{office}"><sheets>{sheets}</sheets></workbook>'
        book.writestr("xl/workbook.xml", content)
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        main = link.format("r", "officeDocument", "xl/workbook.xml")
        book.writestr("_rels/.rels", f"<Relationships>{main}</Relationships>")


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("begin_time,end_time", "1,3"),
        ("start,duration", "1,2"),
        ("offset,duration", "1,2"),
        ("onset,offset", "1,3"),
        ("start_seg,end_seg", "1,3"),
        ("startTime,endtime", "1,3"),
        ("Start (ms),end_ms", "1000,3000"),
        ("Begin Time - ss.msec,End Time - msec,Duration - msec", "1,3000,2000"),
        ("Begin Time - hh:mm:ss.ms,End Time - hh:mm:ss.ms", "00:00:01.000,00:00:03.000"),
    ],
)
def test_time_columns(tmp_path, names, cells):
    source = read(tmp_path, {"a.wav": None, "list.csv": f"file,text,{names}\na.wav,x,{cells}"})
    assert [(x.start, x.end) for x in source.utterances] == [(1, 3)] and not source.notes


def test_a_column_that_looks_like_a_time_is_not_ignored(tmp_path):
    with pytest.raises(InputError, match="'start_frame' looks like a time"):
        read(tmp_path, {"list.csv": "file,text,start_frame,end_frame\na.wav,x,25,75"})
    assert "timecode" in str(read(tmp_path, {"list.csv": "file,text,timecode\na.wav,x,1"}).notes)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "nemo.json",
            '{"audio_filepath": "/x/a.wav", "duration": 4.0, "text": "one"}\n'
            '{"audio_filepath": "b.wav", "duration": 4.0, "text": "clip"}',
        ),
        (
            "metadata.jsonl",
            '{"file_name": "a.wav", "transcription": "one"}\n'
            '{"file_name": "b.wav", "transcription": "clip"}',
        ),
        (
            "array.json",
            '[{"audio": {"path": "a.wav"}, "sentence": "one"},'
            '{"audio": {"path": "b.wav"}, "sentence": "clip"}]',
        ),
        (
            "speechbrain.json",
            '{"a": {"wav": "{data_root}/a.wav", "words": "one"},'
            '"b": {"wav": "{data_root}/b.wav", "words": "clip"}}',
        ),
        ("speechbrain.csv", "ID,duration,wav,spk_id,wrd\na,4,a.wav,s,one\nb,4,b.wav,s,clip"),
        ("metadata.csv", "a|One.|one\nb|Clip!|clip"),
        ("prompts.txt", "a.wav\tone\nb.wav\tclip"),
        ("prompts.csv", "a.wav;one;\nb.wav;clip;"),
        ("reading test.csv", "file,text\na,one\nb,clip"),
    ],
)
def test_each_kind_of_list_by_name_and_in_its_folder(tmp_path, name, text):
    for given in ("", name):
        source = read(tmp_path, {"a.wav": None, "b.wav": None, name: text}, given)
        found = [(x.id, x.text, x.end, x.part) for x in source.utterances]
        assert found == [("a", "one", None, "train"), ("b", "clip", None, "train")]
        assert not source.faults and all(len(each.read(8000)) for each in source.utterances)


def test_only_an_offset_may_be_left_out_before_a_duration(tmp_path):
    source = read(tmp_path, {"l.csv": "file,offset,duration\na,,2"})
    assert [(x.start, x.end) for x in source.utterances] == [(0, 2)]
    assert "no start" in read(tmp_path, {"l.csv": "file,start,duration\na,,2"}).faults[0].message


def test_a_broken_line_of_json_is_reported(tmp_path):
    source = read(tmp_path, {"a.wav": None, "l.jsonl": '{"path": "a.wav", "text": "x"}\n{"path'})
    assert len(source.utterances) == 1 and "l.jsonl:2: it is not" in source.faults[0].message


def test_a_workbook(tmp_path):
    header = ["File", "Start", "End", "Text", "Age"]
    worksheets = {
        "Train": [["My recordings"], header, [1, 0.25, 1, "é", 6], [1, 2, 1, "x"]],
        "Test": [header, ["b.wav", 0, 0.5, 7]],
        "Notes": [["recorded in May"]],
    }
    write_workbook(tmp_path / "list.xlsx", worksheets)
    source = read(tmp_path, {"1.wav": None, "b.wav": None})
    assert [(x.recording, x.start, x.end, x.text, x.age, x.part) for x in source.utterances] == [
        ("1", 0.25, 1, "é", "6", "train"),
        ("b", 0, 0.5, "7", None, "test"),
    ]
    assert "[Train]:4" in source.faults[0].message and "[Notes] is not read" in str(source.notes)
    exported = read(tmp_path, {"list.csv": "file,text\nb.wav,newer"})
    assert [x.text for x in exported.utterances] == ["newer"] and "xlsx" in str(exported.notes)


def test_merged_cells_errors_and_a_missing_start(tmp_path):
    rows = [["speaker", "file", "start", "end"], ["ann", "a", 0, 1], ["", "b", "5E-01", 1]]
    rows += [["bo", "c", 1, "#REF!"], ["bo", "d", "", 1]]
    write_workbook(tmp_path / "list.xlsx", {"Sheet1": rows}, merged="A2:A3")
    source = read(tmp_path, {}, "list.xlsx")
    assert [(x.speaker, x.start) for x in source.utterances] == [("ann", 0), ("ann", 0.5)]
    assert "#REF!" in source.faults[0].message and "no start" in source.faults[1].message


@pytest.mark.parametrize("separator", ",\t")
def test_quotes_swallow_no_rows_that_name_files_without_extensions(tmp_path, separator):
    text = 'file,text\na,"we went\nb,it was late\nc,to bed"'.replace(",", separator)
    source = read(tmp_path, {"a.wav": None, "b.wav": None, "c.wav": None, "list.tsv": text})
    assert [each.text for each in source.utterances] == ['"we went', "it was late", 'to bed"']


def test_two_speakers_at_once(tmp_path):
    source = read(tmp_path, {"l.csv": "file,start,end,speaker,text\na,1,3,A,one\na,1,2,B,two"})
    assert [each.id for each in source.utterances] == ["a-0000100-A", "a-0000100-B"]


@pytest.mark.parametrize(
    ("lists", "parts"),
    [
        ({"train.csv": "x/a", "eval.csv": "y/b"}, ["train", "test_eval"]),
        ({"train-clean.csv": "x/a", "dev-clean.csv": "y/b"}, ["train", "dev"]),
        ({"abui_train.csv": "x/a", "abui_test.csv": "y/b"}, ["train", "test"]),
        ({"all.csv": "x/a", "test.csv": "y/b"}, ["train", "test"]),
        ({"lists/train.csv": "x/a", "lists/test.csv": "y/b"}, ["train", "test"]),
        ({"train/metadata.csv": "a", "test/metadata.csv": "a"}, ["train", "test"]),
        ({"train.csv": "x/a", "valid/metadata.csv": "b"}, ["train", "dev"]),
    ],
)
def test_every_list_of_a_part_is_read(tmp_path, lists, parts):
    files = {name: f"file,text\n{audio}.wav,{name}" for name, audio in lists.items()}
    for name, audio in lists.items():
        files[f"{audio}.wav" if "/" in audio else name.replace("metadata.csv", f"{audio}.wav")] = (
            None
        )
    source = read(tmp_path, files)
    assert {x.text: x.part for x in source.utterances} == dict(zip(lists, parts))
    assert len({x.id for x in source.utterances}) == len({x.path for x in source.utterances}) == 2
    assert not source.faults and not source.notes


def test_a_list_does_not_train_on_the_files_of_a_test_folder(tmp_path):
    text = "file_name,transcription\ndata/train/a.wav,one\ndata/test/b.wav,two"
    source = read(tmp_path, {"data/train/a.wav": None, "data/test/b.wav": None, "m.csv": text})
    assert [each.part for each in source.utterances] == ["train", "test"]


def test_folders_name_parts_and_speakers_at_any_depth(tmp_path):
    wanted = {
        "eval/ann/a.wav": ("test_eval", "ann"),
        "wav/bo/b.wav": ("train", "bo"),
        "abui/test/cy/c.wav": ("test", "cy"),
        "dev-clean/audio/di/d.wav": ("dev", "di"),
        "Val Smith/testimony/e.wav": ("train", "Val_Smith"),
    }
    found = read(tmp_path, dict.fromkeys(wanted)).utterances
    assert {x.path.removeprefix(f"{tmp_path}/"): (x.part, x.speaker) for x in found} == wanted


def test_a_lone_top_folder_is_questioned(tmp_path):
    source = read(tmp_path, {"abui/ann/a.wav": None, "abui/bo/b.wav": None})
    assert "one speaker, abui" in str(source.notes)


def test_what_is_not_read_is_named(tmp_path):
    files = {"a.wav": None, "b.wav": None, "a.trs": "<Trans/>", "story.docx": "", "README.md": ""}
    notes = str(read(tmp_path, files).notes)
    assert "a.trs" in notes and "story.docx" in notes and "README" not in notes
    lists = {"train.csv": "file,text\na.wav,x", "extra.csv": "file,text\nb.wav,y"}
    notes = str(read(tmp_path, lists).notes)
    assert "extra.csv" in notes and "b.wav" in notes and "a.wav" not in notes
