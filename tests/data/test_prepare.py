import pytest
from lhotse import load_manifest

from espnet_ext.data.manifests import write_parts
from espnet_ext.data.prepare import prepare_corpus
from espnet_ext.data.sources import read_parts
from espnet_ext.data.tables import read_table
from espnet_ext.errors import InputError
from tests.speech import write_kaldi_dir


def prepare(tmp_path, speeds=(1.0,), pitches=()):
    write_parts(tmp_path / "manifests", read_parts(tmp_path / "source", tmp_path))
    prepare_corpus(tmp_path / "manifests", tmp_path / "data", speeds, pitches, is_target=True)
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


def test_a_given_test_set_that_overlaps_training_is_reported(tmp_path, capsys):
    write_kaldi_dir(tmp_path / "source/train", 40, 10)
    write_kaldi_dir(tmp_path / "source/test", 40, 10)
    prepare(tmp_path)
    assert "have a sentence that train has too" in capsys.readouterr().err
