"""The attention core on one CPU thread or a GPU, against stock ESPnet with the same weights.

The networks have the sizes of Qi et al. Speech and text are random, with the lengths of short
commands and of read sentences, as neither side's work depends on their content.
"""

import logging
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from espnet2.tts.tacotron2.tacotron2 import Tacotron2
from torch import Tensor

from benchmarks.report import Comparison
from benchmarks.stock import legacy
from espnet_ext.attention.batches import padded
from espnet_ext.attention.network import build_model
from espnet_ext.attention.recognize import recognize
from espnet_ext.config import read_yaml
from espnet_ext.features.log_mel import LogMelFeatures
from espnet_ext.nets.tacotron import BatchedTacotron2
from espnet_ext.search.beam import BeamOptions
from espnet_ext.text.tokens import TokenConfig

_CONF = Path(__file__).parents[1] / "egs2/ljspeech/fixmatch1/conf"
_FEATURES = LogMelFeatures()
_TOKENIZER = TokenConfig().learn(["the quick brown fox jumps over a lazy dog's"])
_TOKENS_PER_SECOND = 10
# The longest utterance's seconds; then how many are trained on, and decoded or reconstructed.
_INPUTS = {"short": (3.0, 16, 48), "long": (12.0, 8, 24)}
_GPU_INPUTS = {"gpu": (5.0, 16, 16)}


def compare(device: str = "cpu") -> Iterator[Comparison]:
    logging.disable(logging.WARNING)
    torch.backends.cudnn.allow_tf32 = False  # the results are compared
    for name, (seconds, trained, count) in (_INPUTS if device == "cpu" else _GPU_INPUTS).items():
        torch.manual_seed(0)
        durations = (seconds * torch.linspace(1, 0.8, count)).tolist()
        # An even number of frames, as stock ESPnet drops an odd one from a reconstruction.
        sizes = [2 * int(each * _FEATURES.frames_per_second / 2) for each in durations]
        speech = [torch.randn(size, _FEATURES.num_bins, device=device) for size in sizes]
        size = len(_TOKENIZER.tokens)
        texts = [
            torch.randint(2, size - 1, (int(_TOKENS_PER_SECOND * s),)).to(device) for s in durations
        ]
        for work, step in ((_training, count // trained), (_search, 1), (_reconstruction, 1)):
            ours, peer = work(speech[::step], texts[::step])
            remark = f"{sum(durations[::step]) / ours:.0f} s of audio a second"
            yield Comparison(f"attention/{work.__name__[1:]}/{name}", "ESPnet", ours, peer, remark)


def _recognisers(device: torch.device) -> tuple[Any, Any]:
    layout = read_yaml(_CONF / "train.yaml")
    layout["encoder_conf"]["dropout"] = layout["decoder_conf"]["dropout"] = 0.0
    layout["model_conf"]["ctc_weight"] = 0.3
    ours = build_model(layout, _TOKENIZER, _FEATURES)
    for kind in ("encoder", "decoder"):
        layout[kind], layout[f"{kind}_conf"] = getattr(ours, kind).stock
    stock = build_model(layout, _TOKENIZER, _FEATURES)
    stock.load_state_dict(ours.state_dict())
    return ours.to(device), stock.to(device)


def _training(speech: list[Tensor], texts: list[Tensor]) -> tuple[float, float]:
    batch = *padded(speech, speech[0].device), *padded(texts, speech[0].device, -1)

    def updates_of(model: Any) -> Callable[[], list[Tensor]]:
        optimizer = torch.optim.Adam(model.parameters(), lr=0.0)

        def update() -> list[Tensor]:
            optimizer.zero_grad()
            model(*batch)[0].backward()
            optimizer.step()
            return [parameter.grad for parameter in model.parameters()]

        update()  # the first allocates the optimiser's state
        return update

    ours, stock = map(updates_of, _recognisers(speech[0].device))
    return _race(ours, stock, speech[0].is_cuda, 1e-3)


@torch.no_grad()
def _search(speech: list[Tensor], texts: list[Tensor]) -> tuple[float, float]:
    ours, stock = (model.eval() for model in _recognisers(speech[0].device))
    for model in (ours, stock):  # as a trained model's, its outputs are far from even
        model.decoder.output.weight *= 30
        model.ctc.ctc_lo.weight *= 30
    options, eos = BeamOptions(5, 0.3), stock.eos
    scorers = {
        "decoder": stock.decoder,
        "ctc": legacy("scorers.ctc").CTCPrefixScorer(stock.ctc, eos),
    }
    weights = {"decoder": 1 - options.ctc_weight, "ctc": options.ctc_weight}
    search = legacy("beam_search").BeamSearch(
        scorers, weights, options.beam_size, stock.vocab_size, eos, eos, pre_beam_score_key="full"
    )

    def one_by_one() -> list[float]:
        encoded = (stock.encode(*padded([each], each.device))[0][0] for each in speech)
        return [float(search(memory)[0].score) for memory in encoded]

    def batched() -> list[float]:
        return [best.score for (best,) in recognize(ours, speech, options)]

    return _race(batched, one_by_one, speech[0].is_cuda, 0.01)


@torch.no_grad()
def _reconstruction(speech: list[Tensor], texts: list[Tensor]) -> tuple[float, float]:
    settings = read_yaml(_CONF / "tts.yaml")["tts_conf"] | {"dropout_rate": 0.0}
    settings |= {"idim": len(_TOKENIZER.tokens), "odim": _FEATURES.num_bins, "spk_embed_dim": 512}
    ours, stock = BatchedTacotron2(**settings).eval(), Tacotron2(**settings).eval()
    stock.to(speech[0].device).load_state_dict(ours.to(speech[0].device).state_dict())
    xvectors = torch.randn(len(speech), 512, device=speech[0].device)
    batch = *padded(texts, speech[0].device), *padded(speech, speech[0].device), xvectors

    def one_by_one() -> Tensor:
        inputs = zip(texts, speech, xvectors, strict=True)
        outputs = [stock.inference(*each, use_teacher_forcing=True)["feat_gen"] for each in inputs]
        return padded(outputs, xvectors.device)[0]

    return _race(lambda: ours.reconstruct(*batch)[0], one_by_one, xvectors.is_cuda, 1e-3)


def _race(
    ours: Callable[[], Any], peer: Callable[[], Any], on_gpu: bool, tolerance: float
) -> tuple[float, float]:
    """The seconds that each takes, if they agree."""
    seconds, results = [], []
    for work in (ours, peer):
        if on_gpu:  # the first call loads kernels
            work()
            torch.cuda.synchronize()
        started = time.perf_counter()
        results.append(work())
        if on_gpu:
            torch.cuda.synchronize()
        seconds.append(time.perf_counter() - started)
    torch.testing.assert_close(results[0], results[1], atol=tolerance, rtol=1e-3)
    return seconds[0], seconds[1]
