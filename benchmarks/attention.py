"""The attention core on one CPU thread, against stock ESPnet with the same weights.

The networks have the sizes of Qi et al. Speech and text are random, with the lengths of short
commands and of read sentences, as neither side's work depends on their content.
"""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from espnet2.tts.tacotron2.tacotron2 import Tacotron2
from torch import Tensor

from benchmarks.report import Comparison, median_seconds
from espnet_ext.attention.batches import padded
from espnet_ext.attention.network import build_model
from espnet_ext.attention.recognize import recognize
from espnet_ext.config import read_yaml
from espnet_ext.features.log_mel import LogMelFeatures
from espnet_ext.nets.tacotron import BatchedTacotron2
from espnet_ext.search.beam import BeamOptions
from espnet_ext.tasks.offline import import_offline
from espnet_ext.text.tokens import TokenConfig

_CONF = Path(__file__).parents[1] / "egs2/ljspeech/fixmatch1/conf"
_FEATURES = LogMelFeatures()
_TOKENIZER = TokenConfig().learn(["the quick brown fox jumps over a lazy dog's"])
_TOKENS_PER_SECOND = 10
# The longest utterance's seconds; then how many are trained on, and decoded or reconstructed.
_INPUTS = {"short": (3.0, 16, 48), "long": (12.0, 8, 24)}
_CPU = torch.device("cpu")


def compare() -> Iterator[Comparison]:
    logging.disable(logging.WARNING)
    for name, (seconds, trained, count) in _INPUTS.items():
        torch.manual_seed(0)
        durations = (seconds * torch.linspace(1, 0.8, count)).tolist()
        # An even number of frames, as stock ESPnet drops an odd one from a reconstruction.
        sizes = [2 * int(each * _FEATURES.frames_per_second / 2) for each in durations]
        speech = [torch.randn(size, _FEATURES.num_bins) for size in sizes]
        size = len(_TOKENIZER.tokens)
        texts = [torch.randint(2, size - 1, (int(_TOKENS_PER_SECOND * s),)) for s in durations]
        for work, step in ((_training, count // trained), (_search, 1), (_reconstruction, 1)):
            ours, peer = work(speech[::step], texts[::step])
            remark = f"{sum(durations[::step]) / ours:.0f} s of audio a second"
            yield Comparison(f"attention/{work.__name__[1:]}/{name}", "ESPnet", ours, peer, remark)


def _recognisers() -> tuple[Any, Any]:
    layout = read_yaml(_CONF / "train.yaml")
    layout["encoder_conf"]["dropout"] = layout["decoder_conf"]["dropout"] = 0.0
    layout["model_conf"]["ctc_weight"] = 0.3
    ours = build_model(layout, _TOKENIZER, _FEATURES)
    for kind in ("encoder", "decoder"):
        layout[kind], layout[f"{kind}_conf"] = getattr(ours, kind).stock
    stock = build_model(layout, _TOKENIZER, _FEATURES)
    stock.load_state_dict(ours.state_dict())
    return ours, stock


def _training(speech: list[Tensor], texts: list[Tensor]) -> tuple[float, float]:
    batch = *padded(speech, _CPU), *padded(texts, _CPU, -1)
    seconds, gradients = [], []
    for model, repeats in zip(_recognisers(), (3, 1), strict=True):
        optimizer = torch.optim.Adam(model.parameters(), lr=0.0)

        def update(model: Any = model, optimizer: Any = optimizer) -> None:
            optimizer.zero_grad()
            model(*batch)[0].backward()
            optimizer.step()

        seconds.append(median_seconds(update, repeats))
        gradients.append([parameter.grad for parameter in model.parameters()])
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)
    return seconds[0], seconds[1]


@torch.no_grad()
def _search(speech: list[Tensor], texts: list[Tensor]) -> tuple[float, float]:
    inference: Any = import_offline("espnet2.bin.asr_inference")
    ours, stock = (model.eval() for model in _recognisers())
    for model in (ours, stock):  # as a trained model's, its outputs are far from even
        model.decoder.output.weight *= 30
        model.ctc.ctc_lo.weight *= 30
    options, eos = BeamOptions(5, 0.3), stock.eos
    scorers = {"decoder": stock.decoder, "ctc": inference.CTCPrefixScorer(stock.ctc, eos)}
    weights = {"decoder": 1 - options.ctc_weight, "ctc": options.ctc_weight}
    search = inference.BeamSearch(
        scorers, weights, options.beam_size, stock.vocab_size, eos, eos, pre_beam_score_key="full"
    )
    found: list[Any] = []

    def stock_search() -> None:
        found.extend(search(stock.encode(*padded([each], _CPU))[0][0])[0] for each in speech)

    peer_seconds = median_seconds(stock_search, 1)
    ours_found: list[Any] = []
    seconds = median_seconds(lambda: ours_found.extend(recognize(ours, speech, options)), 1)
    scores = torch.tensor([best.score for (best,) in ours_found])
    torch.testing.assert_close(
        scores, torch.stack([each.score for each in found]), atol=0.01, rtol=0
    )
    return seconds, peer_seconds


@torch.no_grad()
def _reconstruction(speech: list[Tensor], texts: list[Tensor]) -> tuple[float, float]:
    settings = read_yaml(_CONF / "tts.yaml")["tts_conf"] | {"dropout_rate": 0.0}
    settings |= {"idim": len(_TOKENIZER.tokens), "odim": _FEATURES.num_bins, "spk_embed_dim": 512}
    ours, stock = BatchedTacotron2(**settings).eval(), Tacotron2(**settings).eval()
    stock.load_state_dict(ours.state_dict())
    xvectors = torch.randn(len(speech), 512)
    batch = *padded(texts, _CPU), *padded(speech, _CPU), xvectors
    wanted: list[Tensor] = []

    def one_by_one() -> None:
        for inputs in zip(texts, speech, xvectors, strict=True):
            wanted.append(stock.inference(*inputs, use_teacher_forcing=True)["feat_gen"])

    peer_seconds = median_seconds(one_by_one, 1)
    outputs: list[Tensor] = []
    seconds = median_seconds(lambda: outputs.extend(ours.reconstruct(*batch)), 1)
    torch.testing.assert_close(outputs[0], padded(wanted, _CPU)[0], atol=1e-3, rtol=0)
    return seconds, peer_seconds
