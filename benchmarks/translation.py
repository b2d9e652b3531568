"""MT labelling on one CPU thread, against stock ESPnet's search with the same Transformer.

The weights are random, so neither side may end early: both write up to our limit on the length.
"""

from collections.abc import Iterator

import torch
from espnet2.legacy.nets.batch_beam_search import BatchBeamSearch

from benchmarks.comparison import Comparison, Row, attempt
from benchmarks.measure import measure
from benchmarks.peers import ROOT
from espnet_ext.st_transfer.mt import MtNetwork
from espnet_ext.tasks.mt import MtTask
from espnet_ext.text.tokens import Tokenizer

_RECIPES = ROOT / "egs2"
# The recipe whose config it is; how many sentences, and the tokens of each.
_INPUTS = {"small": ("TEMPLATE", 64, 8), "large": ("commonvoice", 16, 10)}


def compare() -> Iterator[Row]:
    for size, inputs in _INPUTS.items():
        yield attempt(f"translation/{size}", _labelling, *inputs)


@torch.no_grad()
def _labelling(name: str, recipe: str, count: int, length: int) -> Comparison:
    torch.manual_seed(0)
    args = MtTask.parse([_RECIPES / recipe / "st_transfer1/conf/mt.yaml"])
    letters = [chr(0x4E00 + number) for number in range(args.pieces)]
    tokenizer = Tokenizer(["<blank>", "<unk>", *letters, "<sos/eos>"])
    network = MtNetwork.build(vars(args), tokenizer, tokenizer)
    model = network.model.eval()
    model.decoder.output_layer.bias[[0, 1, -1]] = -50
    rows = torch.randint(len(letters), (count, length))
    sentences = ["".join(letters[n] for n in row) for row in rows]
    search = BatchBeamSearch(
        {"decoder": model.decoder}, {"decoder": 1.0}, 5, model.vocab_size, model.sos, model.eos
    )

    def by_stock(sentence: str) -> str:
        inputs = torch.tensor([tokenizer.encode(sentence)]), torch.tensor([length])
        memory = model.encode(*inputs)[0][0]
        best = search(memory, maxlenratio=-(2 * len(memory) + 10))[0]
        return tokenizer.decode(best.yseq[1:-1].tolist())

    ours = measure(lambda: [own[0].text for own in network(sentences, 5)])
    stock = measure(lambda: list(map(by_stock, sentences)))
    assert sum(map(str.__eq__, ours.result, stock.result, strict=True)) >= 0.9 * count, (
        "the translations differ"
    )
    remark = f"{count / ours.seconds:.0f} sentences a second"
    return Comparison(name, "ESPnet", ours, stock, remark)
