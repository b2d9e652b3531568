"""The tree of transcripts, against transformers' teacher forcing of one at a time."""

import pytest
import torch
import transformers

from espnet_ext.errors import InputError
from espnet_ext.nets.whisper_rescorer import TranscriptScorer, extract_decoder
from tests.hub import write_whisper


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)  # so that it computes in float32
    write_whisper(tmp_path / "hub")
    extract_decoder(tmp_path / "hub", "fr", tmp_path / "cut")
    return tmp_path


@torch.no_grad()
def test_scores_are_whispers_own(folder):
    model = transformers.WhisperForConditionalGeneration.from_pretrained(folder / "hub")
    model, frames = model.half().float(), torch.randn(30, 32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder / "hub")
    marks = ["<|startoftranscript|>", "<|fr|>", "<|transcribe|>", "<|notimestamps|>"]
    ends = tokenizer.convert_tokens_to_ids([".", "<|endoftext|>"])
    written = {"AK DOB": " Ak dob", "ak do": " Ak do", "ak [noise] kid": " Ak kid", "": ""}
    wanted = []
    for text in written.values():
        tokens = torch.tensor([tokenizer.encode("".join(marks) + text, add_special_tokens=False)])
        memory = model.model.encoder.layer_norm(frames)[None]
        logs = model(decoder_input_ids=tokens, encoder_outputs=(memory,)).logits[0].log_softmax(1)
        wanted.append(logs[3:-1].gather(1, tokens.T[4:]).sum() + logs[-1, ends].logsumexp(0))
    found = TranscriptScorer(folder / "cut")(
        frames.repeat(1, 2), [text.split() for text in written]
    )
    torch.testing.assert_close(torch.tensor(found), torch.stack(wanted), atol=1e-3, rtol=0)


def test_a_wrong_language_or_a_damaged_file_is_named(folder):
    with pytest.raises(InputError, match="--rescore 'frr'"):
        extract_decoder(folder / "hub", "frr", folder / "other")
    for name in ("rescorer.tokens", "rescorer.safetensors", "rescorer.json"):
        (folder / "cut" / name).write_bytes(b"torn")
        with pytest.raises(InputError, match=name):
            TranscriptScorer(folder / "cut")
