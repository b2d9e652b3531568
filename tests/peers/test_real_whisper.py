"""With the real Whisper tiny and real speech, which are downloaded."""

import torch

from espnet_ext.attention.network import AsrNetwork
from espnet_ext.corpora.download import fetch_debian_packages
from espnet_ext.corpora.hub_download import fetch_model
from espnet_ext.data.audio import read_audio
from espnet_ext.features.kinds.whisper_mel import WhisperMelFeatures
from espnet_ext.nets import whisper_padding
from espnet_ext.nets.packing import valid_mask
from espnet_ext.search.beam import BeamOptions
from espnet_ext.text.cleaner import spoken_form
from espnet_ext.text.whisper_tokens import WhisperTokenizer

PROMPTS = {
    "auth-thankyou": "thank you",
    "vm-password": "password",
    "please-try-again": "please try again",
    "conf-onlyperson": "you are currently the only person in this conference",
}


def test_untrained_it_needs_no_padding_but_the_frames_that_stand_for_it(tmp_path, monkeypatch):
    fetch_model("openai/whisper-tiny", tmp_path / "hub")
    assert fetch_debian_packages(["asterisk-core-sounds-en-wav"], tmp_path)
    own = {"model": str(tmp_path / "hub")}
    layout = {"encoder": "hf_whisper", "encoder_conf": own, "decoder": "hf_whisper"}
    layout |= {"decoder_conf": own, "model_conf": {"ctc_weight": 0.0}}
    tokenizer = WhisperTokenizer.learn(tmp_path / "hub", spoken_form, [])
    network = AsrNetwork.build(layout, tokenizer, WhisperMelFeatures())
    network.model.eval()
    files = [next(tmp_path.rglob(f"{name}.wav")) for name in PROMPTS]
    speech = [network.features(read_audio(file, 16000)) for file in files]

    def heard():
        return list(map(spoken_form, network.transcribe(speech, BeamOptions(1))))

    def each_frame_once(lengths, _):
        return valid_mask(lengths, int(lengths.max())).to(torch.float32).log()

    assert heard() == list(PROMPTS.values())
    monkeypatch.setattr(whisper_padding, "log_counts", each_frame_once)
    assert heard() != list(PROMPTS.values())
