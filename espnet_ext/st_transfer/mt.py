"""The recipe's own MT model: ESPnet's, with our batched search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from espnet2.mt.espnet_model import ESPnetMTModel
from espnet2.mt.frontend.embedding import Embedding

from espnet_ext.attention.parts import build_decoder, build_encoder
from espnet_ext.config import build, require
from espnet_ext.files import read_json, write_json
from espnet_ext.nets.weights import load_weights, save_weights
from espnet_ext.st_transfer.nbest import Label
from espnet_ext.st_transfer.text_search import TextSearch
from espnet_ext.text.tokens import Tokenizer

MT_FILE = "mt.json"
LAYOUT_KEYS = ("frontend_conf", "encoder", "encoder_conf", "decoder", "decoder_conf", "model_conf")


@dataclass
class MtNetwork:
    model: ESPnetMTModel
    layout: dict[str, Any]
    source: Tokenizer
    target: Tokenizer

    @classmethod
    def build(cls, config: Mapping[str, Any], source: Tokenizer, target: Tokenizer) -> MtNetwork:
        layout = {key: config[key] for key in LAYOUT_KEYS}
        # ESPnet's other encoders let padding reach the last tokens.
        require(
            layout["encoder"] in ("transformer", "rnn"), "the MT encoder must be transformer or rnn"
        )
        sizes = len(source.tokens), len(target.tokens)
        frontend = build(Embedding, layout["frontend_conf"], "frontend_conf", input_size=sizes[0])
        encoder = build_encoder(layout["encoder"], layout["encoder_conf"], frontend.output_size())
        decoder = build_decoder(
            layout["decoder"], layout["decoder_conf"], sizes[1], encoder.output_size()
        )
        parts = {"frontend": frontend, "encoder": encoder, "decoder": decoder}
        vocabularies = {
            "src_vocab_size": sizes[0],
            "vocab_size": sizes[1],
            "token_list": target.tokens,
        }
        fixed = parts | vocabularies | {"preencoder": None, "postencoder": None}
        return cls(
            build(ESPnetMTModel, layout["model_conf"], "model_conf", **fixed),
            layout,
            source,
            target,
        )

    @classmethod
    def load(cls, directory: Path, device: str = "cpu") -> MtNetwork:
        tokenizers = (Tokenizer.load(directory / side) for side in ("source", "target"))
        network = cls.build(read_json(directory / MT_FILE), *tokenizers)
        load_weights(network.model, directory / "mt.safetensors", directory / MT_FILE)
        network.model.to(device).eval()
        return network

    def save(self, directory: Path) -> None:
        self.source.save(directory / "source")
        self.target.save(directory / "target")
        save_weights(self.model, directory / "mt.safetensors")
        write_json(directory / MT_FILE, self.layout)

    def __call__(self, sentences: Sequence[str], beam_size: int) -> list[list[Label]]:
        model, device = self.model, next(self.model.parameters()).device
        search = TextSearch(
            model.encode, model.decoder, self.target.decode, model.ignore_id, model.eos, device
        )
        return search(list(map(self.source.encode, sentences)), beam_size)
