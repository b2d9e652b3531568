"""MT labelling on one CPU thread, against stock ESPnet's search with the same Transformer.

The weights are random, so neither side may end early: both write up to our limit on the length.
"""

import logging
import time
from collections.abc import Iterator
from pathlib import Path

import torch

from benchmarks.report import Comparison
from benchmarks.stock import legacy
from espnet_ext.st_transfer.mt import MtNetwork
from espnet_ext.tasks.mt import MtTask
from espnet_ext.text.tokens import Tokenizer

_RECIPES = Path(__file__).parents[1] / "egs2"
# The recipe whose config it is; how many sentences, and the tokens of each.
_INPUTS = {"small": ("TEMPLATE", 64, 8), "large": ("commonvoice", 16, 10)}


@torch.no_grad()
def compare() -> Iterator[Comparison]:
    logging.disable(logging.WARNING)
    for name, (recipe, count, length) in _INPUTS.items():
        torch.manual_seed(0)
        args = MtTask.parse([_RECIPES / recipe / "st_transfer1/conf/mt.yaml"])
        letters = [chr(0x4E00 + number) for number in range(args.pieces)]
        tokenizer = Tokenizer(["<blank>", "<unk>", *letters, "<sos/eos>"])
        network = MtNetwork.build(vars(args), tokenizer, tokenizer)
        model = network.model.eval()
        model.decoder.output_layer.bias[[0, 1, -1]] = -50
        sentences = [
            "".join(letters[n] for n in row) for row in torch.randint(len(letters), (count, length))
        ]
        search = legacy("batch_beam_search").BatchBeamSearch(
            {"decoder": model.decoder}, {"decoder": 1.0}, 5, model.vocab_size, model.sos, model.eos
        )
        started = time.perf_counter()
        ours = [own[0].text for own in network(sentences, 5)]
        middle, stock = time.perf_counter(), []
        for sentence in sentences:
            memory = model.encode(
                torch.tensor([tokenizer.encode(sentence)]), torch.tensor([length])
            )[0][0]
            best = search(memory, maxlenratio=-(2 * len(memory) + 10))[0]
            stock.append(tokenizer.decode(best.yseq[1:-1].tolist()))
        times = middle - started, time.perf_counter() - middle
        assert sum(map(str.__eq__, ours, stock)) >= 0.9 * count, "the translations differ"
        yield Comparison(
            f"translation/{name}", "ESPnet", *times, f"{count / times[0]:.0f} sentences a second"
        )
