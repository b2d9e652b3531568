"""Each corpus, on a small folder in its published layout."""

import gzip
import io
import tarfile

import numpy as np
import pytest
import soundfile

from espnet_ext.corpora import (
    an4,
    asterisk,
    babel,
    cmu_kids,
    commonvoice,
    cslu_kids,
    festvox_ru,
    fillets,
    librispeech,
    ljspeech,
    mboshi,
    must_c,
    samromur_children,
    speechocean762,
)
from espnet_ext.corpora.download import fetch_tarball
from espnet_ext.data.manifests import find_parts, read_cuts
from espnet_ext.data.tables import read_table
from espnet_ext.errors import InputError
from tests.speech import RATE, write_audio

FORMATS = {".sph": "NIST", ".flac": "FLAC"}


def lay_out(root, texts, audio):
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(gzip.compress(text.encode()) if ".gz" in name else text.encode())
    for name in audio:
        write_audio(root / name, format=FORMATS.get((root / name).suffix, "WAV"))


def prepared(module, tmp_path, corpus):
    module.prepare(tmp_path / "corpus", tmp_path / "out")
    parts = {
        name: list(read_cuts(path)) for name, path in find_parts(tmp_path / "out" / corpus).items()
    }
    assert all(cut.duration > 0 for cuts in parts.values() for cut in cuts)
    return {
        name: [(c.supervisions[0].speaker, c.supervisions[0].text) for c in cuts]
        for name, cuts in parts.items()
    }


def test_an4(tmp_path):
    texts = {
        "etc/an4_train.fileids": "an4_clstk/fash/an251-fash-b\n",
        "etc/an4_train.transcription": "<s> YES NO </s> (an251-fash-b)\n",
        "etc/an4_test.fileids": "an4test_clstk/fcaw/an406-fcaw-b\n",
        "etc/an4_test.transcription": "GO (an406-fcaw-b)\n",
        "etc/an4.dic": "A   AH\nA(2)   EY\n",
    }
    audio = ["wav/an4_clstk/fash/an251-fash-b.wav", "wav/an4test_clstk/fcaw/an406-fcaw-b.sph"]
    lay_out(tmp_path / "corpus/an4-master", texts, audio)
    assert prepared(an4, tmp_path, "an4") == {
        "train": [("fash", "YES NO")],
        "test": [("fcaw", "GO")],
    }
    assert (tmp_path / "out/an4/lexicon.txt").read_text() == "A AH\nA EY\n"


@pytest.mark.parametrize("layout", ["debian", "release"])
def test_asterisk_splits_by_key_and_text_in_every_language(tmp_path, layout):
    keys = [f"k{index}" for index in range(40)]
    for number, language in enumerate(asterisk.LANGUAGES):
        # In each language, another pair of keys reads the same.
        prompts = {key: f"Word{'x' * i}" for i, key in enumerate(keys)}
        prompts |= {keys[number]: prompts[keys[39 - number]], "digits/1": "One", "go": "Press 1."}
        prompts |= {"beep": "[a tone]", "dial": "Dial 500", "call": "Call 600"}
        # Of the two without exact words, dial falls in a held-out part and is not used.
        listing = "; comment\n" + "".join(f"{key}: {text}\n" for key, text in prompts.items())
        name, folder = f"{language}/core-sounds-{language}.txt", language
        if layout == "debian":
            name, folder = f"usr/share/doc/{name}.gz", f"usr/share/asterisk/sounds/{language}_XX"
        lay_out(tmp_path / "corpus", {name: listing}, [f"{folder}/{key}.wav" for key in prompts])
    asterisk.prepare(tmp_path / "corpus", tmp_path / "out")
    part_of = {}
    for language in asterisk.LANGUAGES:
        parts = find_parts(tmp_path / "out" / f"asterisk_{language}")
        assert set(parts) == {"train", "dev", "test", "unlabelled"}
        assert [cut.id[3:] for cut in read_cuts(parts.pop("unlabelled"))] == ["call"]
        for part, cut in ((part, cut) for part, path in parts.items() for cut in read_cuts(path)):
            for name in (cut.id[3:], (language, cut.supervisions[0].text)):
                assert part_of.setdefault(name, part) == part
    assert ("fr", "press one") in part_of
    assert not {"beep", "dial"} & part_of.keys()


def test_speechocean762(tmp_path):
    texts = {"resource/lexicon.txt": "A\tAH0\nA\tAH1\n"}
    for part, (child, adult) in {"train": "12", "test": "34"}.items():
        texts[f"{part}/wav.scp"] = "".join(f"u{s}\tWAVE/S{s}/u{s}.WAV\n" for s in (child, adult))
        texts[f"{part}/text"] = f"u{child}\tA\nu{adult}\tA A\n"
        texts[f"{part}/utt2spk"] = f"u{child} {child}\nu{adult} {adult}\n"
        texts[f"{part}/spk2age"] = f"{child}\t15\n{adult}\t16\n"
    lay_out(tmp_path / "corpus", texts, [f"WAVE/S{s}/u{s}.WAV" for s in "1234"])
    assert prepared(speechocean762, tmp_path, "speechocean762_child") == {
        "train": [("1", "A")],
        "test_child": [("3", "A")],
        "test_adult": [("4", "A A")],
    }
    assert (tmp_path / "out/speechocean762_adult/lexicon.txt").read_text() == "A AH\n"


def test_cmu_kids_takes_what_was_said_and_not_the_prompt(tmp_path):
    texts = {
        "tables/sentence.tbl": "1aa\t2\tA scientist walked.\n",
        "tables/speaker.tbl": "# header\n# ID\tLOC\tGR/AGE\tTOT\tBIN2\nfabm\tSUM95\t3/9\t100\t62\n",
        "tables/transcrp.tbl": "fabm1aa2 [noise] a /S AY N/ scientist walks\n",
    }
    lay_out(tmp_path / "corpus/cmu_kids", texts, ["kids/fabm/signal/fabm1aa2.sph"])
    assert prepared(cmu_kids, tmp_path, "cmu_kids") == {"train": [("fabm", "a scientist walks")]}


def test_cslu_kids_takes_each_files_own_prompt(tmp_path):
    scripted = [f"speech/scripted/00/0/ks001/ks001{code}0.wav" for code in ("00", "4a", "4b")]
    texts = {
        "docs/all.map": '00 "Zero"\n4A "Blue sky"\n4B "Unsaid"\n',
        "docs/00-verified.txt": "".join(f"../{n} {v}\n" for n, v in zip(scripted, "143")),
        "trans/spontaneous/00/0/ks001/ks001xx0.txt": "a b <bn> c\n",
    }
    lay_out(tmp_path / "corpus", texts, [*scripted, "speech/spontaneous/00/0/ks001/ks001xx0.wav"])
    wanted = [("ks001", text) for text in ("zero", "blue sky", "a b c")]
    assert prepared(cslu_kids, tmp_path, "cslu_kids") == {"train": wanted}


def test_samromur_children(tmp_path):
    metadata = "id\tfilename\tsentence\tsentence_norm\tage\tstatus\n"
    metadata += '1\t01-1.flac\t"Já\tjá\t11\ttrain\n2\t02-2.flac\tÞú\tþú\tNAN\ttest\n'
    lay_out(
        tmp_path / "corpus", {"metadata.tsv": metadata}, ["train/01/01-1.flac", "test/02/02-2.flac"]
    )
    wanted = {"train": [("01", "já")], "test": [("02", "þú")]}
    assert prepared(samromur_children, tmp_path, "samromur_children") == wanted


def test_the_wrong_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="does not hold AN4"):
        an4.prepare(tmp_path, tmp_path / "out")


def test_downloading_and_its_failure(tmp_path):
    with tarfile.open(tmp_path / "corpus.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("top/file"), io.BytesIO())
    fetch_tarball((tmp_path / "corpus.tar.gz").as_uri(), tmp_path / "out")
    assert (tmp_path / "out/top/file").exists()
    with pytest.raises(InputError, match=r"cannot download.*--corpus-dir"):
        fetch_tarball((tmp_path / "missing.tar.gz").as_uri(), tmp_path / "out")


def test_ljspeech_takes_the_spelt_out_text_and_holds_out_the_last(tmp_path):
    lines = [
        f'LJ001-000{n}|"In {n}," he said.|"In {word}," he said.\n' for n, word in enumerate("abcd")
    ]
    audio = [f"wavs/LJ001-000{n}.wav" for n in range(4)]
    lay_out(tmp_path / "corpus/LJSpeech-1.1", {"metadata.csv": "".join(lines)}, audio)
    assert prepared(ljspeech, tmp_path, "ljspeech") == {
        "train": [("LJ", "in a he said"), ("LJ", "in b he said")],
        "dev": [("LJ", "in c he said")],
        "test": [("LJ", "in d he said")],
    }


def test_librispeech(tmp_path):
    for speaker, folder in enumerate(["train-clean-100", "dev-clean", "test-clean"]):
        with pytest.raises(InputError, match=folder):
            prepared(librispeech, tmp_path, "librispeech_100")
        texts = {f"{speaker}-7.trans.txt": f"{speaker}-7-0000 IT'S HERE\n"}
        root = tmp_path / f"corpus/LibriSpeech/{folder}/{speaker}/7"
        lay_out(root, texts, [f"{speaker}-7-0000.flac"])
    assert prepared(librispeech, tmp_path, "librispeech_100") == {
        part: [(speaker, "IT'S HERE")] for speaker, part in zip("012", ["train", "dev", "test"])
    }


def test_fillets_splits_both_languages_by_level_and_keeps_the_translations(tmp_path):
    levels, texts, audio = [f"level{n}" for n in "abcdefghijklmnopqrst"], {}, []
    for language, word in {"cs": "Ahoj", "nl": "Dag"}.items():
        for level in [*levels, "share"]:
            texts[f"data/script/{level}/dialogs_{language}.lua"] = (
                f'dialogId("a", "font_big",\n"A \\"fish\\"")\ndialogStr(\n"{word}, {level}!")\n'
                '-- dialogId("b", "font_big", "")\ndialogId("c", "font_big", "")\ndialogStr("F3")\n'
            )
            audio += [f"data/sound/{level}/{language}/{name}.ogg" for name in "abc"]
    lay_out(tmp_path / "corpus", texts, audio)
    czech, dutch = (prepared(fillets, tmp_path, f"fillets_{each}") for each in ("cs", "nl"))
    assert set(czech) == {"train", "dev", "test"} and sum(map(len, czech.values())) == 21
    assert {k: [(s, t.replace("ahoj", "dag")) for s, t in v] for k, v in czech.items()} == dutch
    assert read_table(tmp_path / "out/fillets_cs/translations.nl")["levela_a"] == "dag levela"


def test_a_fillets_line_ends_before_its_echo_and_a_silent_one_is_left_out(tmp_path):
    lines = "".join(f'dialogId("{n}", "font_big", "")\ndialogStr("Dag {n}")\n' for n in "ab")
    lay_out(tmp_path / "corpus", {f"script/share/dialogs_{x}.lua": lines for x in ("cs", "nl")}, [])
    tone = np.sin(np.arange(RATE) / 3)
    for language in ("cs", "nl"):
        (folder := tmp_path / "corpus/sound/share" / language).mkdir(parents=True)
        soundfile.write(folder / "a.ogg", np.concatenate([0.5 * tone, 0.005 * tone]), RATE)
        soundfile.write(folder / "b.ogg", 0 * tone, RATE)
    fillets.prepare(tmp_path / "corpus", tmp_path / "out")
    (part,) = find_parts(tmp_path / "out/fillets_nl").values()
    assert [cut.duration for cut in read_cuts(part)] == [pytest.approx(1.1, abs=0.03)]


def test_commonvoice_release_4(tmp_path):
    header = "client_id\tpath\tsentence\tup_votes\tdown_votes\tage\tgender\taccent\n"
    rows = {"train": '"你好，世界', "dev": "再见。", "test": "谢谢", "validated": "都"}
    texts = {
        f"cv/zh-CN/{k}.tsv": f"{header}s{k}\t{k}.mp3\t{v}\t2\t0\t\t\t\n" for k, v in rows.items()
    }
    lay_out(tmp_path / "corpus", texts, [f"cv/zh-CN/clips/{part}.mp3" for part in rows])
    (tmp_path / "corpus/cv").rename(tmp_path / "corpus/cv-corpus-4")
    assert prepared(commonvoice, tmp_path, "commonvoice_zh") == {
        "train": [("strain", "你好世界")],
        "dev": [("sdev", "再见")],
        "test": [("stest", "谢谢")],
    }


def test_babel(tmp_path):
    call = "IARPA_BABEL_BP_107/conversational/{}/{}/BABEL_BP_107_{}_20120208_111234_inLine"
    speakers = {"training": 10033, "dev": 10044}
    text = "[0.000]\n<no-speech>\n[0.100]\n<hes> xin_chào (()) <breath>\n[0.400]\n"
    lay_out(
        tmp_path / "corpus",
        {call.format(part, "transcription", n) + ".txt": text for part, n in speakers.items()},
        [call.format(part, "audio", n) + ".sph" for part, n in speakers.items()],
    )
    assert prepared(babel, tmp_path, "babel_vi") == {
        "train": [("107_10033_A", "xin chào")],
        "test": [("107_10044_A", "xin chào")],
    }


def test_must_c(tmp_path):
    texts, audio = {}, []
    for talk, part in enumerate(["train", "dev", "tst-COMMON", "tst-HE"]):
        line = "- {{duration: 0.2, offset: {}, speaker_id: spk.{talk}, wav: ted_{talk}.wav}}\n"
        own = {
            "yaml": "".join(line.format(start, talk=talk) for start in (0.0, 0.25)),
            "en": "(Applause)\nCA: Thank you. (Laughter)\n",
            "nl": "(Applaus)\nCA: Dank je. (Gelach)\n",
        }
        texts |= {f"en-nl/data/{part}/txt/{part}.{kind}": text for kind, text in own.items()}
        audio.append(f"en-nl/data/{part}/wav/ted_{talk}.wav")
    lay_out(tmp_path / "corpus", texts, audio)
    assert prepared(must_c, tmp_path, "must_c_nl") == {
        part: [(f"spk.{talk}", "thank you")] for talk, part in enumerate(["train", "dev", "test"])
    }
    assert read_table(tmp_path / "out/must_c_nl/translations.nl")["ted_0-seg-1"] == "Dank je."


def test_mboshis_dev_part_is_the_test_set(tmp_path):
    names = [f"full_corpus_newsplit/train/ann_{n}" for n in range(40)]
    names.append("full_corpus_newsplit/dev/bo_40")
    texts = {f"{name}.mb.cleaned": f"itsωώ {n}\n" for n, name in enumerate(names)}
    texts |= {f"{name}.fr.cleaned.noPunct": f"mot {n}\n" for n, name in enumerate(names)}
    lay_out(tmp_path / "corpus/unpacked", texts, [f"{name}.wav" for name in names])
    parts = prepared(mboshi, tmp_path, "mboshi")
    assert parts["test"] == [("bo", "itsωώ 40")]
    assert parts["dev"] and len({*parts["dev"], *parts["train"]}) == 40
    assert read_table(tmp_path / "out/mboshi/translations.fr")["ann_7"] == "mot 7"


def test_festvox_ru_gives_140_sentences_and_tests_on_others(tmp_path):
    lines = "".join(f'( ru_{n} "Он, "сказал" {n}." )\n' for n in range(143))
    audio = [f"voice/wav/ru_{n}.wav" for n in range(143)]
    lay_out(tmp_path / "corpus", {"voice/etc/txt.done.data": lines}, audio)
    parts = prepared(festvox_ru, tmp_path, "festvox_ru")
    assert (len(parts["train"]), len(parts["test"])) == (140, 3)
    assert (None, 'Он, "сказал" 5.') in {*parts["train"], *parts["test"]}
