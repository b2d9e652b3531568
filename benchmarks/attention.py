"""The attention core on one CPU thread or a GPU, against stock ESPnet with the same weights.

The networks have the sizes of Qi et al. Speech and text are random, with the lengths of short
commands and of read sentences, as neither side's work depends on their content.
"""

import copy
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from espnet2.legacy.nets.batch_beam_search import BatchBeamSearch
from espnet2.legacy.nets.beam_search import BeamSearch
from espnet2.legacy.nets.scorers.ctc import CTCPrefixScorer
from espnet2.tts.tacotron2.tacotron2 import Tacotron2
from torch import Tensor

from benchmarks.comparison import Comparison, Row, attempt
from benchmarks.measure import Measured, measure, measure_on_gpu
from benchmarks.peers import ROOT
from benchmarks.products import share_of_rate
from espnet_ext.attention.batches import padded
from espnet_ext.attention.network import build_model
from espnet_ext.attention.recognize import recognize
from espnet_ext.config import read_yaml
from espnet_ext.features.kinds.log_mel import LogMelFeatures
from espnet_ext.nets.tacotron import BatchedTacotron2
from espnet_ext.search.beam import BeamOptions
from espnet_ext.text.tokens import TokenConfig

_CONF = ROOT / "egs2/ljspeech/fixmatch1/conf"
_FEATURES = LogMelFeatures()
_TOKENIZER = TokenConfig().learn(["the quick brown fox jumps over a lazy dog's"])
_TOKENS_PER_SECOND = 10
# The longest utterance's seconds; then how many are trained on, and decoded or reconstructed.
_INPUTS = {"short": (3.0, 16, 48), "long": (12.0, 8, 24)}
_GPU_INPUTS = {"gpu": (5.0, 16, 16)}
_TRANSFORMER = {"attention_heads": 4, "linear_units": 2048}  # as in ESPnet's own recipes
_IMPOSSIBLE = -1e8  # ESPnet's CTC scorer writes log 0 as -1e10, and the search weights that
Race = tuple[Measured, Measured, str]


def compare(device: str = "cpu") -> Iterator[Row]:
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
        for work, step in (
            (_training, count // trained),
            (_tts_training, count // trained),
            (_search, 1),
            (_transformer_search, 2),
            (_reconstruction, 1),
        ):
            row = f"attention/{work.__name__[1:]}/{name}"
            yield attempt(row, _row, work, speech[::step], texts[::step], sum(durations[::step]))


def _row(
    name: str, work: Callable[..., Race], speech: list[Tensor], texts: list[Tensor], seconds: float
) -> Comparison:
    # Earlier rows draw random numbers in each repeat, and the clock sets how often they repeat.
    torch.manual_seed(0)
    ours, peer, more = work(speech, texts)
    remark = f"{seconds / ours.seconds:.0f} s of audio a second{more}"
    return Comparison(name, "ESPnet", ours, peer, remark)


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


def _synthesisers(device: torch.device) -> tuple[Any, Any]:
    settings = read_yaml(_CONF / "tts.yaml")["tts_conf"] | {"dropout_rate": 0.0}
    settings |= {"idim": len(_TOKENIZER.tokens), "odim": _FEATURES.num_bins, "spk_embed_dim": 512}
    ours, stock = BatchedTacotron2(**settings), Tacotron2(**settings)
    stock.load_state_dict(ours.state_dict())
    return ours.to(device), stock.to(device)


def _training(speech: list[Tensor], texts: list[Tensor]) -> Race:
    device = speech[0].device
    return _race_of_updates(
        _recognisers(device), *padded(speech, device), *padded(texts, device, -1)
    )


def _tts_training(speech: list[Tensor], texts: list[Tensor]) -> Race:
    """The texts are of one length, as ESPnet's convolutions read the padding and ours do not."""
    device = speech[0].device
    models = _synthesisers(device)
    for model in models:  # its masks are drawn in another order
        model.dec.lstm.eval()
    texts, speech = ([each[: len(own[-1])] for each in own] for own in (texts, speech))
    xvectors = torch.randn(len(speech), 512, device=device)
    return _race_of_updates(models, *padded(texts, device), *padded(speech, device), xvectors)


def _race_of_updates(models: tuple[Any, Any], *batch: Tensor) -> Race:
    def updates_of(model: Any) -> Callable[[], list[Tensor]]:
        optimizer = torch.optim.Adam(model.parameters(), lr=0.0)

        def update() -> list[Tensor]:
            optimizer.zero_grad()
            model(*batch)[0].backward()
            optimizer.step()
            return [parameter.grad for parameter in model.parameters()]

        for parameter in model.parameters():
            parameter.grad = torch.zeros_like(parameter)
        optimizer.step()  # the first allocates the optimiser's state
        return update

    own, stock = map(updates_of, models)
    # Rounding can flip a sign in the gradient of Tacotron's L1 loss.
    tolerance = 1e-2 if isinstance(models[0], Tacotron2) else 1e-3
    ours, peer, _ = _race(own, stock, batch[0].is_cuda, tolerance)
    return ours, peer, "" if batch[0].is_cuda else f"; {share_of_rate(own, ours.seconds)}"


def _search(speech: list[Tensor], texts: list[Tensor]) -> Race:
    models = _recognisers(speech[0].device)
    return _race_of_searches(*models, "output", BeamSearch, speech)


def _transformer_search(speech: list[Tensor], texts: list[Tensor]) -> Race:
    """ESPnet takes an utterance's hypotheses through this decoder together."""
    layout = {
        "encoder": "transformer",
        "encoder_conf": _TRANSFORMER | {"num_blocks": 12},
        "decoder": "transformer",
        "decoder_conf": _TRANSFORMER | {"num_blocks": 6},
        "model_conf": {"ctc_weight": 0.3},
    }
    ours = build_model(layout, _TOKENIZER, _FEATURES).to(speech[0].device)
    search = BatchBeamSearch
    return _race_of_searches(ours, copy.deepcopy(ours), "output_layer", search, speech)


@torch.no_grad()
def _race_of_searches(
    ours: Any, stock: Any, output: str, search_class: Any, speech: list[Tensor]
) -> Race:
    for model in (ours.eval(), stock.eval()):  # a trained model's outputs are far from even
        getattr(model.decoder, output).weight *= 30
        model.ctc.ctc_lo.weight *= 30
    options, eos = BeamOptions(5, 0.3), stock.eos
    scorers = {
        "decoder": stock.decoder,
        "ctc": CTCPrefixScorer(stock.ctc, eos),
    }
    weights = {"decoder": 1 - options.ctc_weight, "ctc": options.ctc_weight}
    search = search_class(
        scorers, weights, options.beam_size, stock.vocab_size, eos, eos, pre_beam_score_key="full"
    )

    def one_by_one() -> list[float]:
        encoded = (stock.encode(*padded([each], each.device))[0][0] for each in speech)
        return [float(search(memory)[0].score) for memory in encoded]

    def batched() -> list[float]:
        return [best.score for (best,) in recognize(ours, speech, options)]

    # ESPnet's scorer adds up uninitialised memory, for frames whose sums it never reads.
    with np.errstate(invalid="ignore"):
        mine, theirs = map(measure_on_gpu if speech[0].is_cuda else measure, (batched, one_by_one))
    return mine, theirs, check_search_scores(mine.result, theirs.result)


def check_search_scores(ours: list[float], stock: list[float]) -> str:
    """The scores must agree wherever ESPnet found a transcript that CTC can align. Gives a remark.

    Its search for RNN decoders ends a hypothesis only if the decoder ranks the end token highly.
    Otherwise the tokens can outrun the frames, and score as impossible. Ours ends them in time.
    """
    mine, theirs = torch.tensor(ours), torch.tensor(stock)
    is_aligned = theirs > _IMPOSSIBLE
    assert (mine > _IMPOSSIBLE).all(), "our search found no transcript that CTC can align"
    assert is_aligned.float().mean() > 0.5, "too few of ESPnet's transcripts can be compared"
    torch.testing.assert_close(mine[is_aligned], theirs[is_aligned], atol=0.01, rtol=1e-3)
    if is_aligned.all():
        return ""
    return f"; ESPnet's transcript outruns the frames in {(~is_aligned).sum()} of {len(stock)}"


@torch.no_grad()
def _reconstruction(speech: list[Tensor], texts: list[Tensor]) -> Race:
    ours, stock = (model.eval() for model in _synthesisers(speech[0].device))
    xvectors = torch.randn(len(speech), 512, device=speech[0].device)
    batch = *padded(texts, speech[0].device), *padded(speech, speech[0].device), xvectors

    def one_by_one() -> Tensor:
        inputs = zip(texts, speech, xvectors, strict=True)
        outputs = [stock.inference(*each, use_teacher_forcing=True)["feat_gen"] for each in inputs]
        return padded(outputs, xvectors.device)[0]

    return _race(lambda: ours.reconstruct(*batch)[0], one_by_one, xvectors.is_cuda, 1e-3)


def _race(ours: Callable[[], Any], peer: Callable[[], Any], on_gpu: bool, tolerance: float) -> Race:
    """Each one's measures, if they agree."""
    mine, theirs = map(measure_on_gpu if on_gpu else measure, (ours, peer))
    torch.testing.assert_close(mine.result, theirs.result, atol=tolerance, rtol=1e-3)
    return mine, theirs, ""
