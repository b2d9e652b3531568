"""Our Whisper against transformers', on a tiny one with random weights."""

import numpy as np
import pytest
import torch
import transformers
from torch.nn import functional

from espnet_ext.attention.batches import padded
from espnet_ext.errors import InputError
from espnet_ext.features import precision
from espnet_ext.features.kinds.whisper_mel import WhisperMelFeatures
from espnet_ext.nets.cross_entropy import summed_cross_entropy
from espnet_ext.nets.packed_attention import PackedAttention
from espnet_ext.nets.pretrained_linear import PretrainedLinear
from espnet_ext.nets.whisper_decoder import WhisperDecoder
from espnet_ext.nets.whisper_encoder import UnpaddedEncoder
from espnet_ext.search.whisper_stepper import WhisperStepper
from espnet_ext.training.adamw import FusedAdamW
from tests.hub import write_whisper_of_bytes

CPU, TOKENS = torch.device("cpu"), 262


@pytest.fixture(autouse=True)
def in_float32(monkeypatch):
    monkeypatch.setattr(precision, "fastest_dtype", lambda _: torch.float32)


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    return str(write_whisper_of_bytes(tmp_path_factory.mktemp("hub")))


def parts(hub, **settings):
    decoder = WhisperDecoder(TOKENS, 32, hub, "fr", **settings)
    return UnpaddedEncoder(80, hub, **settings), decoder


@pytest.mark.parametrize("bins", [80, 128])
def test_features_are_whispers(bins):
    samples = np.random.default_rng(0).normal(0, 0.1, 16000).astype(np.float32)
    samples[4000:8000] = 0
    extractor = transformers.WhisperFeatureExtractor(bins)
    theirs = extractor(samples, sampling_rate=16000, padding="longest").input_features[0].T
    np.testing.assert_allclose(WhisperMelFeatures(bins)(samples), theirs, atol=1e-4)


def test_a_few_frames_stand_for_all_the_padding(hub):
    """With one position for all of the padding, its frames are equal, and the result is exact."""
    theirs = transformers.WhisperForConditionalGeneration.from_pretrained(hub)
    encoder, decoder = parts(hub)
    for own in (theirs.model.encoder, encoder):
        own.embed_positions.weight.data[24:] = own.embed_positions.weight.data[24].clone()
    mels, text = torch.rand(1, 40, 80), torch.tensor([[TOKENS - 1, 5, 260, 7]])
    whole = functional.pad(mels, (0, 0, 0, 2960), value=float(mels.max() - 2)).mT
    prompted = torch.cat([decoder.prompt[None], text[:, 1:]], 1)
    expected = theirs(whole, decoder_input_ids=prompted)
    memory, frames, _ = encoder(mels, torch.tensor([40]))
    assert memory.shape[1] == 20 + encoder.added_frames
    # But for their very last frame, whose convolution reaches past the end.
    close = {"atol": 5e-3, "rtol": 0}
    torch.testing.assert_close(memory[:, :20], expected.encoder_last_hidden_state[:, :20], **close)
    logits = decoder(memory, frames, text, torch.tensor([4]))[0]
    torch.testing.assert_close(logits, expected.logits[:, 3:, :TOKENS], **close)


def test_an_utterance_gives_the_same_in_any_batch(hub):
    encoder, decoder = parts(hub)
    mels = [torch.rand(length, 80) for length in (33, 3100, 8)]  # one is longer than the window
    texts = [torch.randint(TOKENS, (length,)) for length in (5, 1, 9)]

    def logits(mels, texts):
        return decoder(*encoder(*padded(mels, CPU, 7))[:2], *padded(texts, CPU))[0]

    for together, mel, text in zip(logits(mels, texts), mels, texts):
        torch.testing.assert_close(
            together[: len(text)], logits([mel], [text])[0], atol=1e-4, rtol=0
        )


def test_the_attention_for_gpus_gives_the_same(hub, monkeypatch):
    encoder, decoder = parts(hub)
    mels, text = (torch.rand(2, 50, 80), torch.tensor([50, 21])), torch.randint(TOKENS, (2, 6))

    def logits():
        return decoder(*encoder(*mels)[:2], text, torch.tensor([2, 6]))[0]

    on_a_cpu = logits()
    monkeypatch.setattr(PackedAttention, "one_by_one", PackedAttention.all_at_once)
    torch.testing.assert_close(logits(), on_a_cpu, atol=1e-4, rtol=0)


def test_a_token_at_a_time_gives_the_same(hub):
    encoder, decoder = parts(hub)
    memory, frames, _ = encoder(torch.rand(2, 50, 80), torch.tensor([50, 21]))
    texts = torch.randint(TOKENS, (2, 6))
    whole = decoder(memory, frames, texts, torch.tensor([6, 6]))[0]
    stepper = WhisperStepper(decoder, memory, frames)
    for length in range(1, 7):
        found = stepper.logits(texts[:, :length])
        torch.testing.assert_close(found, whole[:, length - 1], atol=1e-4, rtol=0)


def test_lora_changes_no_matrix_until_it_is_merged(hub):
    encoder, _ = parts(hub, lora_rank=2, frozen_layers=1)
    inputs, before = (torch.rand(1, 30, 80), torch.tensor([30])), parts(hub)[0]
    torch.testing.assert_close(encoder(*inputs)[0], before(*inputs)[0])
    encoder(*inputs)[0][..., 0].sum().backward()
    FusedAdamW(encoder.parameters(), 0.1).step()
    weights, trained = encoder.state_dict(), encoder(*inputs)[0]
    changed = [name for name, x in before.state_dict().items() if not x.equal(weights[name])]
    assert all("norm" in name and "layers.0" not in name for name in changed)
    for module in list(encoder.modules()):
        if isinstance(module, PretrainedLinear):
            module.merge_lora()
    assert encoder.state_dict().keys() == before.state_dict().keys()
    assert not encoder.layers[1].fc1.weight.equal(before.layers[1].fc1.weight)
    torch.testing.assert_close(encoder(*inputs)[0], trained, atol=1e-4, rtol=0)


@pytest.mark.parametrize("by_optimizer", [True, False])
def test_a_converted_weight_follows_its_changes(by_optimizer):
    plain, inputs = torch.nn.Linear(4, 4), torch.rand(3, 4)
    layer = PretrainedLinear.holding(plain)

    def is_current():
        with torch.no_grad(), torch.autocast("cpu"):
            return layer(inputs).equal(plain(inputs))

    assert is_current()
    if by_optimizer:
        layer(inputs).sum().backward()
        FusedAdamW(layer.parameters(), 0.5).step()
    else:  # as FixMatch updates its teacher
        layer.state_dict()["weight"].add_(1)
    assert is_current()


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_the_cross_entropy_is_torchs(smoothing):
    logits, labels = (40 * torch.randn(6, 300)).requires_grad_(), torch.randint(300, (6,))
    ours = summed_cross_entropy(logits, labels, smoothing)
    theirs = functional.cross_entropy(logits, labels, reduction="sum", label_smoothing=smoothing)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(3 * x, logits) for x in (ours, theirs)))


def test_faulty_settings_are_named(hub):
    with pytest.raises(InputError, match="reads 80 mel bins, not 40"):
        UnpaddedEncoder(40, hub)
    with pytest.raises(InputError, match="give `model`"):
        UnpaddedEncoder(80)
    with pytest.raises(InputError, match="is not this Whisper's"):
        WhisperDecoder(30, 32, hub)
    with pytest.raises(InputError, match="unknown language 'frr'"):
        WhisperDecoder(TOKENS, 32, hub, "frr")
