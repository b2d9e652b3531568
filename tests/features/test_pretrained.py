"""Cut encoders, against the forward pass of transformers."""

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from scipy.stats import zscore

from espnet_ext.errors import InputError
from espnet_ext.features.encoder_extraction import extract_encoder
from espnet_ext.features.kinds.encoder import FROZEN_FILE, TUNED_FILE
from espnet_ext.features.registry import read_features
from espnet_ext.nets.packing import Packing
from espnet_ext.nets.tuned_layers import TunedLayers
from tests.hub import MMS, STABLE, write_encoder, write_mms

KINDS = [("wav2vec2", {}), ("wav2vec2", STABLE), ("hubert", {}), ("data2vec-audio", {})]
KINDS += [("wav2vec2", MMS), ("hubert", STABLE), ("hubert", MMS), ("data2vec-audio", STABLE)]
KINDS += [("wav2vec2", {"layer_norm_eps": 0.1})]
KINDS += [("whisper", {"max_source_positions": 51})]


@pytest.fixture(autouse=True)
def in_float32(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)


def noise(seconds):
    return np.random.default_rng(0).normal(0.01, 0.1, round(16000 * seconds)).astype(np.float32)


def cut(tmp_path, layers, tuned=0, language=None):
    extract_encoder(tmp_path / "hub", layers, tuned, tmp_path / "cut", language=language)
    return read_features(tmp_path / "cut")


@torch.no_grad()
def hidden_states(model, folder, samples):
    extractor = transformers.AutoFeatureExtractor.from_pretrained(folder)
    options = {"sampling_rate": 16000, "padding": "longest", "return_tensors": "pt"}
    inputs = extractor(np.pad(samples, (0, 80)), **options)[model.main_input_name]
    if model.config.model_type == "whisper":  # this one takes exactly 102 frames
        model.encoder.conv1.register_forward_pre_hook(lambda *_: (inputs,))
        model.encoder.embed_positions.register_forward_hook(lambda *each: each[2][:50])
        return model.encoder(torch.zeros(1, 80, 102), output_hidden_states=True).hidden_states
    return model(inputs, output_hidden_states=True).hidden_states


@pytest.mark.parametrize(("kind", "settings"), [*KINDS, ("wavlm", {}), ("wavlm", STABLE)])
def test_features_are_the_models_hidden_states(tmp_path, kind, settings):
    model = write_encoder(tmp_path / "hub", kind, **settings)
    truth = hidden_states(model, tmp_path / "hub", noise(1))[2][0]
    np.testing.assert_allclose(cut(tmp_path, 2)(noise(1)), truth, atol=1e-4)


@pytest.mark.parametrize("tuned", [1, 2])
@pytest.mark.parametrize(("kind", "settings"), KINDS)
def test_tuned_layers_start_as_the_models_own_and_ignore_neighbours(
    tmp_path, kind, settings, tuned
):
    model = write_encoder(tmp_path / "hub", kind, **settings)
    features = cut(tmp_path, 2, tuned)
    layers = TunedLayers(**features.tuned_layers)
    layers.load_state_dict(load_file(tmp_path / "cut" / TUNED_FILE))
    frames = torch.cat([torch.randn(9, 32), torch.tensor(features(noise(1)))])
    truth = hidden_states(model, tmp_path / "hub", noise(1))[2][0]
    found = layers(frames, Packing(torch.tensor([9, 0, 50])))[9:]
    torch.testing.assert_close(found, truth, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("language", [None, "fra", "deu"])
def test_mms_has_the_adapters_of_its_language(tmp_path, language):
    write_mms(tmp_path / "hub")
    model = transformers.Wav2Vec2ForCTC.from_pretrained(tmp_path / "hub")
    if language:
        model.load_adapter(language)
    truth = hidden_states(model, tmp_path / "hub", noise(1))[2][0]
    np.testing.assert_allclose(cut(tmp_path, 2, 0, language)(noise(1)), truth, atol=1e-4)
    features = cut(tmp_path, 2, 1, language)
    layers = TunedLayers(**features.tuned_layers)
    layers.load_state_dict(load_file(tmp_path / "cut" / TUNED_FILE))
    found = layers(torch.tensor(features(noise(1))), Packing(torch.tensor([50])))
    torch.testing.assert_close(found, truth, atol=1e-4, rtol=1e-4)


def test_a_language_without_a_sound_adapter_is_refused(tmp_path):
    write_mms(tmp_path / "hub")
    (tmp_path / "hub/adapter.deu.bin").write_bytes(b"torn")
    for language, cause in (("fr", "did you mean 'fra'"), ("deu", "is damaged")):
        with pytest.raises(InputError, match=cause):
            cut(tmp_path, 1, 0, language)
    write_encoder(tmp_path / "hub", "wav2vec2")
    with pytest.raises(InputError, match="no language adapters"):
        cut(tmp_path, 1, 0, "fra")


def test_a_plain_encoders_description_is_unchanged_and_other_files_stay(tmp_path):
    write_encoder(tmp_path / "hub", "wav2vec2")
    (tmp_path / "cut").mkdir()
    (tmp_path / "cut/notes").touch()
    layout = cut(tmp_path, 2, 1).tuned_layers
    assert list(layout) == ["count", "size", "heads", "inner_size", "norm_first"]
    assert (tmp_path / "cut/notes").exists()


@pytest.mark.parametrize("kind", ["whisper", "wav2vec2"])
def test_any_length_has_a_frame_for_each_20_ms(tmp_path, kind):
    write_encoder(tmp_path / "hub", kind)
    features = cut(tmp_path, 1)
    for seconds, frames in {0: 0, 0.01: 0, 0.03: 1, 0.505: 25, 47.01: 2350}.items():
        assert features(noise(seconds)).shape == (frames, 32)
    assert len(features(noise(3), 1.2)) == 150
    assert np.isfinite(features(np.zeros(8000, np.float32))).all()


def test_a_second_encoders_frames_stand_beside_the_firsts(tmp_path):
    write_encoder(tmp_path / "hub", "wav2vec2", hidden_size=16)
    second = cut(tmp_path, 2)(noise(16.33))
    (tmp_path / "hub").rename(tmp_path / "other")
    write_encoder(tmp_path / "hub", "whisper")
    first = cut(tmp_path, 1)(noise(16.33))
    extract_encoder(tmp_path / "hub", 1, 0, tmp_path / "both", (tmp_path / "other", 2))
    both = read_features(tmp_path / "both")
    wanted = np.hstack([zscore(first, 1), zscore(second, 1)])
    assert both.size == 48 and both != read_features(tmp_path / "cut")
    np.testing.assert_allclose(both(noise(16.33)), wanted, atol=1e-3)
    with pytest.raises(InputError, match="no layer can be tuned"):
        extract_encoder(tmp_path / "hub", 2, 1, tmp_path / "both", (tmp_path / "other", 2))


def test_a_config_cannot_name_code_to_run(tmp_path):
    write_encoder(tmp_path / "hub", "whisper")
    features = cut(tmp_path, 1)
    features.config["attn_implementation"] = "someone/kernel"
    assert features(noise(1)).shape == (50, 32)


def test_other_weights_are_other_features(tmp_path):
    found = []
    for seed in (0, 0, 1):
        write_encoder(tmp_path / "hub", "wav2vec2", seed)
        found.append(cut(tmp_path, 1))
    assert found[0] == found[1] != found[2]


def test_what_cannot_be_cut_or_read_is_named(tmp_path):
    write_encoder(tmp_path / "hub", "wavlm")
    for layers, tuned, cause in ((4, 0, "only 3"), (2, 3, "cannot tune"), (2, 1, "only be frozen")):
        with pytest.raises(InputError, match=cause):
            cut(tmp_path, layers, tuned)
    features = cut(tmp_path, 1)
    (tmp_path / "cut" / FROZEN_FILE).write_bytes(b"torn")
    with pytest.raises(InputError, match="missing or damaged"):
        features(noise(1))
    weights = load_file(tmp_path / "hub/model.safetensors")
    del weights["feature_projection.projection.weight"]
    save_file(weights, tmp_path / "hub/model.safetensors")
    with pytest.raises(InputError, match="lacks the weights feature_projection"):
        cut(tmp_path, 1)
    text = transformers.BertConfig(hidden_size=12, num_hidden_layers=1, intermediate_size=4)
    transformers.BertModel(text).save_pretrained(tmp_path / "hub")
    with pytest.raises(InputError, match="kind of speech encoder"):
        cut(tmp_path, 1)
