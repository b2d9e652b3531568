"""With the real Whisper base and real speech, which are downloaded."""

import numpy as np
import pytest
import torch
import transformers
from torch.nn import functional

from espnet_ext.attention.network import AsrNetwork
from espnet_ext.corpora.download import fetch_debian_packages
from espnet_ext.corpora.hub_download import fetch_model
from espnet_ext.data.audio import read_audio
from espnet_ext.features.kinds.whisper_mel import WhisperMelFeatures
from espnet_ext.nets import whisper_padding
from espnet_ext.nets.whisper_encoder import UnpaddedEncoder
from espnet_ext.search.beam import BeamOptions
from espnet_ext.text.cleaner import spoken_form
from espnet_ext.text.whisper_tokens import WhisperTokenizer
from espnet_ext.whisper_baseline import Whisper

PROMPTS = {
    "auth-thankyou": "thank you",
    "vm-password": "password",
    "please-try-again": "please try again",
    "conf-onlyperson": "you are currently the only person in this conference",
}


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    fetch_model("openai/whisper-base", folder := tmp_path_factory.mktemp("hub"))
    return folder


@pytest.fixture(scope="module")
def audio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("speech")
    assert fetch_debian_packages(["asterisk-core-sounds-en-wav"], folder)
    files = [min(folder.rglob(f"{name}.wav")) for name in PROMPTS]
    return [read_audio(file, 16000) for file in files]


@pytest.fixture(scope="module")
def speech(audio):
    return [torch.tensor(WhisperMelFeatures()(samples)) for samples in audio]


@torch.no_grad()
def test_the_added_frames_bring_the_encoder_nearer_to_the_padded_one(hub, speech, monkeypatch):
    ours = UnpaddedEncoder(80, str(hub))
    theirs = transformers.WhisperModel.from_pretrained(hub).encoder
    padded = (functional.pad(x.T, (0, 3000 - len(x)), value=float(x.max() - 2)) for x in speech)
    expected = [theirs(each[None])[0][0] for each in padded]

    def error():
        total = 0.0
        for mels, wanted in zip(speech, expected):
            found, frames = ours(mels[None], torch.tensor([len(mels)]))[0][0], len(mels) // 2
            total += (found[:frames] - wanted[:frames]).norm() / wanted[:frames].norm()
        return total / len(speech)

    def without_them(lengths, _):
        is_speech = torch.arange(int(lengths)) < lengths[:, None] - ours.added_frames
        return is_speech.float().log()

    with_them = error()
    monkeypatch.setattr(whisper_padding, "log_counts", without_them)
    assert with_them < 0.8 * error()


def test_word_times_of_untrained_whisper_are_near_those_of_transformers(hub, audio):
    samples = np.concatenate([audio[3], np.zeros(16000, np.float32), audio[2]])
    (heard,) = Whisper(hub, "en")([samples], times=True)
    assert [word.span.label for word in heard.words] == heard.prose.split()
    pipeline = transformers.pipeline("automatic-speech-recognition", hub, device="cpu")
    options = {"language": "en", "num_beams": 1}
    theirs = pipeline(samples, return_timestamps="word", generate_kwargs=options)["chunks"]
    gaps = [x.span.start - y["timestamp"][0] for x, y in zip(heard.words, theirs, strict=True)]
    assert len(gaps) == 12 and np.median(np.abs(gaps)) < 0.05
    assert heard.words[9].span.start > len(audio[3]) / 16000


def test_untrained_it_transcribes_short_clips(hub, speech):
    own = {"model": str(hub)}
    layout = {"encoder": "hf_whisper", "encoder_conf": own, "decoder": "hf_whisper"}
    layout |= {"decoder_conf": own, "model_conf": {"ctc_weight": 0.0}}
    tokenizer = WhisperTokenizer.learn(hub, spoken_form, [])
    network = AsrNetwork.build(layout, tokenizer, WhisperMelFeatures())
    network.model.eval()
    heard = network.transcribe((each.numpy() for each in speech), BeamOptions(1))
    assert list(map(spoken_form, heard)) == list(PROMPTS.values())
