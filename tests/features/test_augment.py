import pytest
import torch

from espnet_ext.features.augment import SpectralAugment, warp_matrices
from espnet_ext.features.kinds.fbank import FbankFeatures
from tests.features.test_spectral import tone


def test_masks_fall_inside_the_utterance_and_leave_the_input_alone():
    speech, lengths = torch.randn(200, 500, 4), torch.full((200,), 50)
    before = speech.clone()
    augment = SpectralAugment(freq_masks=0, time_masks_per_second=2, time_width=10)
    output, _ = augment(speech, lengths)
    assert torch.equal(speech, before)
    masked = (output != speech)[:, :50].all(2).sum(1)
    assert masked.max() == 10
    assert masked.float().mean() == pytest.approx(5, abs=0.7)  # one mask of 0 to 10 frames


def test_a_frequency_mask_covers_the_same_band_of_every_map():
    speech = torch.randn(20, 30, 20)
    output, _ = SpectralAugment(1, 4, 0, 0, num_bins=10)(speech, torch.full((20,), 30))
    masked = (output != speech).all(1)
    assert masked.any() and torch.equal(masked[:, :10], masked[:, 10:])


@pytest.mark.parametrize("factor", [0.8, 1.0, 1.25])
def test_vtlp_moves_a_formant_as_a_shorter_vocal_tract_would(factor):
    extractor = FbankFeatures(subtract_mean=False)
    warp = warp_matrices(torch.tensor([factor]), 40, 16000)[0].numpy()
    assert (
        abs((extractor(tone(2000))[9] @ warp).argmax() - extractor(tone(2000 * factor))[9].argmax())
        <= 1
    )
    assert warp.sum(0) == pytest.approx(1, abs=1e-5)


def test_tempo_resamples_time_alike_in_all_views():
    ramp, lengths = torch.arange(100.0).expand(50, 100)[..., None], torch.full((50,), 80)
    augment = SpectralAugment(freq_masks=0, time_masks_per_second=0, tempo=[0.8, 1.25])
    output, new_lengths = augment(ramp, lengths, views=2)
    assert 64 <= new_lengths.min() < 70 < 90 < new_lengths.max() <= 100
    assert torch.equal(*output.chunk(2))
    for frames, length in zip(output[..., 0], new_lengths):
        assert (frames[:length] - torch.arange(length) * 80 / length).abs().max() < 2


def test_mixed_precision_leaves_the_augmented_features_as_they_are():
    device = "cuda" if torch.cuda.is_available() else "cpu"
    speech, lengths = torch.randn(4, 60, 20, device=device), torch.full((4,), 50, device=device)
    augment, outputs = SpectralAugment(warp=[0.9, 1.1]), []
    for is_mixed in (False, True):
        torch.manual_seed(0)
        with torch.autocast(device, torch.bfloat16, enabled=is_mixed):
            outputs.append(augment(speech, lengths)[0])
    torch.testing.assert_close(*outputs, rtol=0, atol=0)
