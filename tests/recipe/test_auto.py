"""auto1, and fine-tuning under the other methods, on a toy language and a tiny random Whisper."""

import json

import numpy as np
import pytest
import torch
import transformers

from espnet_ext import Recognizer
from espnet_ext.attention.network import AsrNetwork
from espnet_ext.data.audio import read_audio
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.errors import InputError
from espnet_ext.files import read_json, write_json
from tests import toy_work
from tests.commands import ROOT, TEMPLATE, espnet_ext, failed, run, succeeded
from tests.hub import write_encoder, write_whisper_of_bytes
from tests.speech import RATE, say, write_kaldi_dir

TRAIN = f"""
based_on: {TEMPLATE}/auto1/conf/train.yaml
specaug: null
optim_conf: {{lr: 0.008}}
model_conf: {{ctc_weight: 0.5}}
tuned_lr_factor: 1
batch_seconds: 6
passes: 12
use_tensorboard: false
"""
SIZES = {"d_model": 64, "encoder_layers": 1, "decoder_ffn_dim": 64, "init_std": 0.3}
CONFIGS = {
    "train": TRAIN,
    "cases": "new_language: {passes: 25}\nlora: {encoder_conf: {lora_rank: 2}}",
    "decode": "{beam_size: 3, ctc_weights: [0.7], lm_weights: [0.3], tuning_utterances: 3}",
}


def recipe(name, home, work, *options, kinds=CONFIGS):
    configs = [f"--{kind}-config={home / kind}.yaml" for kind in kinds]
    given = [f"--data={home / 'toy'}", f"--work-dir={home / work}", "--speed-factors=1.0"]
    return run(ROOT / "egs2/custom" / name / "run.sh", *given, *configs, "--cores=1", *options)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("auto")
    for part, count, seed in (("train", 60, 0), ("dev", 6, 1), ("test", 8, 2)):
        text = write_kaldi_dir(home / "toy" / part, count, 2, seed) / "text"
        write_table(text, {key: f"{x.capitalize()}." for key, x in read_table(text).items()})
    write_kaldi_dir(home / "more", 10, 2, 3).joinpath("text").unlink()
    write_whisper_of_bytes(home / "whisper", **SIZES)
    for kind, text in CONFIGS.items():
        (home / f"{kind}.yaml").write_text(text)
    return home


@pytest.fixture(scope="module")
def options(home):
    return [f"--pretrained={home / 'whisper'}", "--language=fr", f"--unlabelled={home / 'more'}"]


@pytest.fixture(scope="module")
def printed(home, options):
    result = recipe("auto1", home, "work", *options)
    return succeeded(result) + result.stderr


@pytest.fixture
def best(home, printed):
    return home / "work/exp/best/model"


def test_the_estimate_comes_first_and_the_best_on_dev_is_kept(home, printed, best):
    assert printed.index("will take about") < printed.index("Stage 3")
    rows = {row["system"]: row for row in read_json(home / "work/exp/results.json")}
    assert rows.keys() == {"whisper", "fine_tuned", "self_trained", "mono"}
    assert rows["whisper"]["baseline"] and rows["fine_tuned"]["cer"] < 25 < rows["whisper"]["cer"]
    (chosen,) = (row for row in rows.values() if row["best"])
    assert chosen["dev_wer"] == min(row["dev_wer"] for row in rows.values())
    own = home / "work/exp" / chosen["model"]
    assert all(file.read_bytes() == (best / file.name).read_bytes() for file in own.iterdir())
    assert f"transcribe {best}" in printed


def test_a_rerun_does_nothing(home, options, printed):
    result = recipe("auto1", home, "work", *options)
    assert "done in" not in succeeded(result) + result.stderr


def test_the_model_writes_case_and_punctuation_and_knows_when(home, printed):
    recognizer = Recognizer(home / "work/exp/fine_tuned/mine/model")
    files = sorted(home.glob("toy/test/wav/*.wav"))
    found = recognizer.batch(files, times=True)
    assert sum(each.text[0].isupper() and "." in each.text for each in found) >= 6
    scored = read_table(home / "work/exp/fine_tuned/mine/decode/test/text").values()
    assert all(text == text.lower() and "." not in text for text in scored)
    for file, each in zip(files, found):
        seconds = len(read_audio(file, 8000)) / 8000
        times = [time for span in each.spans for time in (span.start, span.end)]
        assert times == sorted(times) and times[0] < 0.4 and seconds - 0.6 < times[-1] <= seconds


def assert_aligns(model):
    words = ["bak", "dio", "ki", "oda"]
    samples, times = say(words, np.random.default_rng(2))
    found = Recognizer(model).align(samples, "Bak, dio ki oda.", RATE).words
    assert [word.label for word in found] == words
    np.testing.assert_allclose([word[1:3] for word in found], times, atol=0.06)


def test_the_fine_tuned_model_aligns(home, printed):
    assert_aligns(home / "work/exp/fine_tuned/mine/model")


def test_untrained_whisper_becomes_a_model_where_it_wins(home, printed, tmp_path):
    runs = []
    for system, model, rate in (("whisper", "downloads", 5), ("mono", "exp/mono/mine/model", 6)):
        own = read_json(home / "work/exp" / system / "mine/decode/search.json")
        write_json(tmp_path / system, own | {"dev_wer": rate})
        folder = home / "whisper" if system == "whisper" else home / "work" / model
        runs += ["--run", system, tmp_path / system, folder]
    for file in ("splits/mine/cleaner.json", "boundaries/mine/letters/boundaries.safetensors"):
        runs += ["--for-aligning", home / "work" / file]
    toy_work.step("best-model", tmp_path / "best", "--corpus=mine", f"--candidates={home}", *runs)
    recognizer, wav = Recognizer(tmp_path / "best"), home / "toy/test/wav/u2-000.wav"
    prose = read_table(home / "work/exp/whisper/mine/decode/test/prose")["u2-000"]
    assert recognizer(wav).text[:10] == prose[:10]
    timed = recognizer(wav, times=True)
    times = [time for span in timed.spans for time in (span.start, span.end)]
    assert timed.text[:5] == prose[:5] and times == sorted(times)
    assert times[-1] <= len(read_audio(wav, 8000)) / 8000
    # It is always wrong, and its calibration knows that.
    assert max(span.confidence for span in timed.spans) < 0.5
    assert_aligns(tmp_path / "best")
    with pytest.raises(InputError, match="can align but not check"):
        recognizer.check(wav, "bak")


def test_only_the_kept_share_of_a_change_is_saved(home, printed, tmp_path):
    weights = []
    for name, kept in (("whole", "{}"), ("part", "{decoder: 0.25}")):
        words = "--train-args=--passes 0.3 --max_epoch 1 --kept_change " + repr(kept)
        own = [f"--pretrained={home / 'whisper'}", "--language=xx", words, "--stop-stage=6"]
        succeeded(recipe("auto1", home, tmp_path / name, *own))
        weights.append(torch.load(tmp_path / name / "exp/fine_tuned/mine/network/model.pth"))
    whole, part = ({key: each.float() for key, each in own.items()} for own in weights)
    start = transformers.WhisperModel.from_pretrained(home / "whisper").state_dict()
    key = "decoder.layers.0.fc1.weight"
    assert (whole[key] - start[key]).abs().max() > 0.005
    torch.testing.assert_close(part[key], 0.75 * start[key] + 0.25 * whole[key], atol=1e-3, rtol=0)
    assert all(part[key].equal(whole[key]) for key in whole if not key.startswith("decoder"))


def test_a_model_folder_cannot_name_another_model(home, printed, tmp_path):
    folder = (home / "work/exp/fine_tuned/mine/model").copy(tmp_path / "model")
    layout = read_json(folder / "network.json")
    write_json(folder / "network.json", layout | {"encoder_conf": {"model": str(home / "whisper")}})
    with pytest.raises(InputError, match="outside its folder"):
        Recognizer(folder)


def test_transformers_loads_the_export(home, printed, tmp_path):
    model, hub = home / "work/exp/fine_tuned/mine/model", tmp_path / "hub"
    succeeded(espnet_ext("export", model, hub, "--to", "huggingface"))
    theirs = transformers.WhisperForConditionalGeneration.from_pretrained(hub, dtype=torch.float32)
    ours = AsrNetwork.load(model)
    weights = ours.model.state_dict()
    assert all(each.equal(weights[name]) for name, each in theirs.model.state_dict().items())
    processor = transformers.WhisperProcessor.from_pretrained(hub)
    samples = read_audio(home / "toy/test/wav/u2-000.wav", 16000)
    mels = processor(samples, sampling_rate=16000, return_tensors="pt").input_features
    # Without CTC, this small decoder only guesses, so its text is not compared with ours.
    found = theirs.generate(mels, max_new_tokens=4, force_unique_generate_call=True)[0].tolist()
    prompt = ours.model.decoder.prompt.tolist()
    assert found[: len(prompt)] == prompt and processor.decode(found, skip_special_tokens=True)
    memory = theirs.get_encoder()(mels)[0]
    wanted = theirs(encoder_outputs=(memory,), decoder_input_ids=torch.tensor([found])).logits
    fed = torch.tensor([[ours.model.sos, *found[len(prompt) :]]])
    sizes = torch.tensor([memory.shape[1]]), torch.tensor([fed.shape[1]])
    logits = ours.model.decoder(memory, sizes[0], fed, sizes[1])[0]
    wanted = wanted[:, len(prompt) - 1 :, : logits.shape[2]]
    assert (logits - wanted).norm() < 0.03 * wanted.norm()  # ours may be in bfloat16
    lfmmi = home / "work/exp/mono/mine/model"
    assert "not a fine-tuned" in failed(
        espnet_ext("export", lfmmi, tmp_path / "x", "--to=huggingface")
    )


def test_lfmmi_sits_on_the_tuned_encoder(home, printed):
    tuned = f"--pretrained={home / 'work/exp/fine_tuned/mine/model'}"
    succeeded(recipe("lfmmi1", home, "lfmmi", tuned, "--train-args=--max_epoch 8", kinds=()))
    assert read_json(home / "lfmmi/exp/results.json")[0]["cer"] < 40


def test_without_a_pretrained_model_nothing_is_downloaded(home):
    succeeded(recipe("auto1", home, "scratch", "--pretrained=", "--stop-stage=2"))
    planned = succeeded(recipe("auto1", home, "scratch", "--pretrained=", "--dry-run"))
    assert "train.mono.mine: would run" in planned and "best_model: would run" in planned
    assert "download" not in planned.replace("set-up, download", "")


@pytest.mark.parametrize(("untranscribed", "is_used"), [(1, False), (20, True)])
def test_untranscribed_recordings_among_the_data_are_used_if_many(
    home, tmp_path, untranscribed, is_used
):
    data = (home / "toy").copy(tmp_path / "toy")
    write_table(text := data / "train/text", dict(list(read_table(text).items())[untranscribed:]))
    options = tmp_path / "work", f"--data={data}", "--pretrained="
    succeeded(recipe("auto1", home, *options, "--stop-stage=2"))
    assert ("self_training" in succeeded(recipe("auto1", home, *options, "--dry-run"))) == is_used


def test_later_stages_need_the_choice(home):
    assert "start from --stage 0" in failed(recipe("auto1", home, "new", "--stage=5"))


SHORT = "--train-args=--passes 0 --num_iters_per_epoch 2 --max_epoch 3"


def test_fixmatch_fine_tunes_wav2vec2_with_lora(home):
    write_encoder(home / "wav2vec2", "wav2vec2")
    own = [f"--pretrained={home / 'wav2vec2'}", "--fine-tune=lora", "--labelled-share=0.8", SHORT]
    systems = "--systems=fixmatch_specaug"
    succeeded(recipe("fixmatch1", home, "fixmatch", *own, systems, kinds=["decode"]))
    model = home / "fixmatch/exp/fixmatch_specaug/mine/model"
    weights = torch.load(model / "model.pth")
    assert any(each.any() for name, each in weights.items() if ".lora.1." in name)
    succeeded(espnet_ext("export", model, home / "exported", "--to=huggingface"))
    assert not transformers.AutoModel.from_pretrained(home / "exported", output_loading_info=True)[
        1
    ]["missing_keys"]


def test_speech_translation_fine_tunes_whisper(home):
    source = write_kaldi_dir(home / "source", 24, 4, 5)
    words = read_table(source / "text")
    write_table(home / "translations", {key: f"{x[::-1]} z" for key, x in words.items()})
    own = [f"--pretrained={home / 'whisper'}", "--fine-tune=whole", "--systems=st_transfer", SHORT]
    own += ["--sources=other", f"--data=other={source}", f"--translations={home / 'translations'}"]
    succeeded(recipe("st_transfer1", home, "st", *own, kinds=["decode"]))
    letters = json.loads((home / "st/exp/st_transfer/mine/model/letters.json").read_text())
    assert "z" in letters
    assert "the rows of the tokens z" in (home / "st/log/train.st.st_transfer.log").read_text()
