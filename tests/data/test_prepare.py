import shutil

import numpy as np
import pytest
from lhotse import load_manifest

from espnet_ext.data.archives import read_archive
from espnet_ext.data.leaks import LeakLog
from espnet_ext.data.manifests import write_manifests
from espnet_ext.data.prepare import Preparation, prepare_corpus
from espnet_ext.data.shards import Shard
from espnet_ext.data.sources import read_source
from espnet_ext.data.split_corpus import Splitting, split_corpus
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.errors import InputError
from espnet_ext.features.dump import dump_features, join_dumps
from espnet_ext.features.kinds.fbank import FbankFeatures
from espnet_ext.text.orthography import Cleaning
from tests.speech import write_kaldi_dir


def split(folder, name="source", cleaning=None):
    manifests, output = folder / f"{name}.manifests", folder / "splits" / name
    write_manifests(manifests, read_source(folder / name, folder).usable())
    wanted = Splitting(is_target=name == "source", cleaning=cleaning or Cleaning())
    split_corpus(manifests, output, wanted, folder / f"{name}.parts", LeakLog(), name)
    return output


def prepare(tmp_path, *copies, cleaning=None, **more):
    own = split(tmp_path, cleaning=cleaning)
    prepare_corpus(own, tmp_path / "data", Preparation(*copies, **more), LeakLog())
    return {part.name: part for part in (tmp_path / "data").iterdir()}


@pytest.mark.parametrize(("speakers", "same_prompts"), [(1, False), (12, False), (12, True)])
def test_our_splits_share_no_sentence_and_if_possible_no_speaker(tmp_path, speakers, same_prompts):
    text = write_kaldi_dir(tmp_path / "source", 120, speakers) / "text"
    if same_prompts:
        text.write_text("".join(f"u0-{n:03} prompt {n // speakers}\n" for n in range(120)))
    parts = prepare(tmp_path)
    for table in ["text", "utt2spk"][: 1 + (speakers > 1)]:
        sets = [set(read_table(parts[name] / table).values()) for name in ("train", "dev", "test")]
        assert all(sets) and len(set.union(*sets)) == sum(map(len, sets))


def test_perturbed_copies_are_lhotse_cuts_of_training_speech_only(tmp_path):
    write_kaldi_dir(tmp_path / "source")
    parts = prepare(tmp_path, (0.9, 1.0), (1.2,))
    keys = list(read_table(parts["train"] / "text"))
    cuts = {cut.id: cut for cut in load_manifest(parts["train_sp"] / "cuts.jsonl.gz")}
    assert set(cuts) == {key + suffix for key in keys for suffix in ("", "_sp0.9", "_pitch1.2")}
    lengths = [cuts[keys[0] + suffix].load_audio().shape[1] for suffix in ("", "_sp0.9")]
    assert lengths[1] == pytest.approx(lengths[0] / 0.9, abs=2)
    speakers = [set(read_table(parts[name] / "utt2spk").values()) for name in ("train", "train_sp")]
    assert len(speakers[1]) == 3 * len(speakers[0])


def damage(directory):
    first, second, third = sorted((directory / "wav").iterdir())[:3]
    first.unlink()
    second.write_bytes(b"")
    third.write_bytes(third.read_bytes()[:30])


def test_bad_audio_is_counted_in_training_and_refused_in_a_test_set(tmp_path, capsys):
    damage(write_kaldi_dir(tmp_path / "source/train"))
    test = write_kaldi_dir(tmp_path / "source/test", 5, seed=1)
    prepare(tmp_path)
    assert "warning: 3 utterances are left out of train" in capsys.readouterr().err
    damage(test)
    with pytest.raises(InputError, match=r"(?s)3 utterances of test.*u1-000.*u1-001.*u1-002"):
        prepare(tmp_path)


def test_a_given_test_set_keeps_its_sentences_but_not_its_audio_in_training(tmp_path, capsys):
    write_kaldi_dir(tmp_path / "source/train", 40, 10)
    write_kaldi_dir(tmp_path / "source/dev", 5, 2, seed=1)
    write_kaldi_dir(tmp_path / "source/test", 10, 10)  # the first ten of training
    assert len(read_table(prepare(tmp_path)["train"] / "text")) == 30
    notes = capsys.readouterr().err
    assert "10 of 10 utterances of test have a sentence that train has too" in notes
    assert "10 of 40 utterances of source/train repeat the dev or test sets" in notes


def test_a_source_loses_the_targets_held_out_sentences_and_audio(tmp_path):
    for seed, name in enumerate(
        ["source/train", "source/dev", "source/test", "other/train", "other/dev"]
    ):
        text = write_kaldi_dir(tmp_path / name, 4, 1, seed) / "text"
        write_table(text, {key: f"{name} {key}" for key in read_table(text)})
    for name, seed in (("source/train", 0), ("source/test", 2), ("other/train", 3)):
        text = tmp_path / name / "text"
        write_table(text, read_table(text) | {f"u{seed}-000": "yes"})
    write_table(text, read_table(text) | {"u3-001": "Source/test u2-003!"})
    shutil.copy(tmp_path / "source/dev/wav/u1-000.wav", tmp_path / "other/train/wav/u3-002.wav")
    wanted = Preparation(other_targets=[split(tmp_path)])
    prepare_corpus(split(tmp_path, "other"), tmp_path / "data", wanted, LeakLog())
    # The target's own split trains on "yes", so that is no secret.
    assert list(read_table(tmp_path / "data/train/text")) == ["u3-000", "u3-003"]


def test_a_share_of_the_training_set_in_spoken_form(tmp_path):
    text = write_kaldi_dir(tmp_path / "source/train") / "text"
    text.write_text("".join(f"u0-{n:03} [noise] Вол+ос, <unk> L’été!\n" for n in range(20)))
    for seed, part in enumerate(["valid", "test"], 1):
        write_kaldi_dir(tmp_path / "source" / part, 2, seed=seed)
    texts = read_table(
        prepare(tmp_path, train_share=0.25, cleaning=Cleaning(True))["train"] / "text"
    )
    assert list(texts.values()) == ["волос l'été"] * 5


def test_a_repeated_id_is_counted_in_training_and_refused_in_a_test_set(tmp_path, capsys):
    for seed, part in enumerate(["train", "test"]):
        write_kaldi_dir(tmp_path / "source" / part, seed=seed)
    with open(tmp_path / "source/train/text", "a") as text:
        text.write("u0-003 again\n")
    parts = prepare(tmp_path)
    assert "1 utterances are left out of train" in capsys.readouterr().err
    assert not any("u0-003" in read_table(part / "text") for part in parts.values())
    with open(tmp_path / "source/test/wav.scp", "a") as scp:
        scp.write("u1-003 wav/u1-004.wav\n")
    with pytest.raises(InputError, match=r"wav.scp:21: u1-003 occurs twice"):
        prepare(tmp_path)


def test_features_in_shards_are_those_of_one_job(tmp_path):
    write_kaldi_dir(tmp_path / "source")
    prepare(tmp_path, (0.9, 1.0))
    data, extractor = tmp_path / "data", FbankFeatures(8000, 10)
    dump_features(data, tmp_path / "whole", extractor, noisy_share=0.5)
    for number in range(1, 6):  # more than dev has utterances
        dump_features(
            data, tmp_path / f"part{number}", extractor, Shard(number, 5), noisy_share=0.5
        )
    join_dumps(sorted(tmp_path.glob("part*")), tmp_path / "joined")
    for part in ("train_sp", "dev", "test"):
        whole, joined = (tmp_path / name / part for name in ("whole", "joined"))
        np.testing.assert_equal(*(dict(read_archive(x / "feats.scp")) for x in (whole, joined)))
        assert (whole / "utt2spk").read_text() == (joined / "utt2spk").read_text()


def test_only_perturbed_copies_of_transcribed_speech_get_noise(tmp_path):
    write_kaldi_dir(tmp_path / "source")
    prepare(tmp_path, (0.9, 1.0), labelled_share=0.5, withheld=tmp_path / "withheld")
    for share in (0, 1):
        dump_features(
            tmp_path / "data", tmp_path / str(share), FbankFeatures(8000), noisy_share=share
        )
    for part in ("train_sp", "unlabelled", "dev", "test"):
        clean, noisy = (read_archive(tmp_path / share / part / "feats.scp") for share in "01")
        changed = {key for key in clean if not np.array_equal(clean[key], noisy[key])}
        assert changed == {key for key in clean if part == "train_sp" and "sp0.9" in key}
        assert changed or part != "train_sp"


def test_pitch_copies_of_unlabelled_speech_are_shifted(tmp_path):
    write_kaldi_dir(tmp_path / "source")
    prepare(tmp_path, (1.0,), (1.2,), labelled_share=0.5, withheld=tmp_path / "withheld")
    dump_features(tmp_path / "data", tmp_path / "dump", FbankFeatures(8000, 10))
    features = read_archive(tmp_path / "dump/unlabelled/feats.scp")
    key = next(iter(features))
    assert np.abs(features[key][:20] - features[f"{key}_pitch1.2"][:20]).mean() > 0.1
