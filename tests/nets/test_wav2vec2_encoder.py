import pytest
import torch
from torch.nn import functional

from espnet_ext.attention.batches import padded
from espnet_ext.features import precision
from espnet_ext.nets.wav2vec2_encoder import Wav2Vec2Encoder
from tests.hub import MMS, STABLE, write_encoder

FAMILY = [("wav2vec2", {}), ("wav2vec2", MMS), ("hubert", STABLE), ("data2vec-audio", {})]


@pytest.mark.parametrize(("kind", "settings"), [*FAMILY, ("wavlm", {})])
@pytest.mark.parametrize("lora_rank", [0, 2])
def test_it_equals_transformers_and_trains(tmp_path, monkeypatch, kind, settings, lora_rank):
    monkeypatch.setattr(precision, "fastest_dtype", lambda _: torch.float32)
    theirs = write_encoder(tmp_path, kind, **settings)
    ours = Wav2Vec2Encoder(320, str(tmp_path), lora_rank=lora_rank).eval()
    speech = [torch.randn(length, 320) for length in (9, 20)]
    count = 2 if ours.is_exact_under_padding else 1
    hidden, lengths, _ = ours(*padded(speech[:count], torch.device("cpu")))
    samples = functional.layer_norm(speech[0].flatten(), (9 * 320,), eps=1e-7)
    expected = theirs(functional.pad(samples, (0, 80))[None]).last_hidden_state[0]
    assert lengths[0] == 9
    torch.testing.assert_close(hidden[0, :9], expected, atol=1e-4, rtol=0)
    hidden[..., 0].sum().backward()
    trained = [each for each in ours.parameters() if each.requires_grad]
    assert trained and all(each.grad is not None for each in trained)
    again = Wav2Vec2Encoder(320, config=ours.config, lora_rank=lora_rank)
    again.load_state_dict(ours.state_dict())
