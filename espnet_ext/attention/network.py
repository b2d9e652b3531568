"""An attention recogniser with its tokens and features, and the folder that holds them."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from espnet2.asr.ctc import CTC
from espnet2.asr.espnet_model import ESPnetASRModel
from torch import Tensor

from espnet_ext.attention.batches import WINDOW_FRAMES
from espnet_ext.attention.export import LAYOUT_FILE, WEIGHTS_FILE
from espnet_ext.attention.letter_ctc import LetterCtc
from espnet_ext.attention.parts import PRETRAINED, build_decoder, build_encoder
from espnet_ext.attention.recognize import recognize
from espnet_ext.config import build, require
from espnet_ext.errors import InputError
from espnet_ext.features.interface import Features
from espnet_ext.features.registry import read_features
from espnet_ext.files import read_json, replacing, write_json
from espnet_ext.nets.tuned_layers import PretrainedInput, TunedLayers
from espnet_ext.search.beam import BeamOptions, Hypothesis
from espnet_ext.search.word_fusion import WordFusion
from espnet_ext.text.ngram import BackoffLm
from espnet_ext.text.tokens import Tokenizer
from espnet_ext.text.whisper_tokens import WhisperTokenizer
from espnet_ext.windows import in_windows

LAYOUT_KEYS = ("encoder", "encoder_conf", "decoder", "decoder_conf", "model_conf")
MAX_PIECE_SECONDS = 30
_PARTS = ("encoder", "decoder")
_UNUSED_PARTS = ("frontend", "normalize", "postencoder", "joint_network")


@dataclass
class AsrNetwork:
    """`model` reads features, and `layout` holds the config's LAYOUT_KEYS."""

    model: ESPnetASRModel
    layout: dict[str, Any]
    tokenizer: Tokenizer
    features: Features
    lm: WordFusion | None = None

    @classmethod
    def build(
        cls, config: Mapping[str, Any], tokenizer: Tokenizer, features: Features
    ) -> AsrNetwork:
        layout = {key: config[key] for key in LAYOUT_KEYS}
        return cls(build_model(layout, tokenizer, features), layout, tokenizer, features)

    @classmethod
    def load(cls, directory: Path, device: str = "cpu") -> AsrNetwork:
        features = read_features(directory, device)
        layout = read_json(directory / LAYOUT_FILE)
        is_whole = not any("model" in layout[f"{kind}_conf"] for kind in _PARTS)
        require(is_whole, f"{directory / LAYOUT_FILE} names a model outside its folder")
        network = cls.build(layout, Tokenizer.load(directory), features)
        try:
            network.take_weights(torch.load(directory / WEIGHTS_FILE, "cpu", weights_only=True))
        except (EOFError, KeyError, RuntimeError, pickle.UnpicklingError) as error:
            raise InputError(
                f"{directory / WEIGHTS_FILE} is damaged or does not fit {LAYOUT_FILE}: {error!r}"
            ) from None
        network.model.to(device).eval()
        return network

    def use_lm(self, arpa: Path) -> None:
        self.lm = WordFusion(BackoffLm(arpa), self.tokenizer)

    def take_weights(self, weights: Mapping[str, Tensor]) -> None:
        """Every weight of the model must be there. Others, such as a teacher's, are ignored."""
        self.model.load_state_dict({name: weights[name] for name in self.model.state_dict()})

    def save(self, directory: Path) -> None:
        self.tokenizer.save(directory)
        self.features.write(directory)
        stock = {
            "frontend_conf": self.features.frontend_conf(),
            "model_conf": self.layout["model_conf"],
        }
        layout = dict(self.layout)
        weights = dict(self.model.state_dict()) | self.features.stock_frontend_weights()
        for kind in _PARTS:
            part, section = getattr(self.model, kind), f"{kind}_conf"
            if layout[kind] in PRETRAINED:
                settings = {key: value for key, value in layout[section].items() if key != "model"}
                layout[section] = settings | {"config": part.config}
                # Half the size, and finer than the bfloat16 in which they are used.
                weights |= {k: v.half() for k, v in part.state_dict(prefix=f"{kind}.").items()}
            else:
                stock[kind], stock[section] = part.stock
        write_json(directory / LAYOUT_FILE, layout | {"stock": stock})
        with replacing(directory / WEIGHTS_FILE) as partial, open(partial, "wb") as file:
            torch.save(weights, file)

    def transcribe(self, utterances: Iterable[np.ndarray], options: BeamOptions) -> Iterator[str]:
        """(T, D) features -> text."""
        return map(self.text_of, self.search(utterances, options))

    def text_of(self, pieces: list[tuple[Tensor, Hypothesis]]) -> str:
        return " ".join(filter(None, (self.tokenizer.decode(best.tokens) for _, best in pieces)))

    def search(
        self, utterances: Iterable[np.ndarray], options: BeamOptions
    ) -> Iterator[list[tuple[Tensor, Hypothesis]]]:
        """Long utterances are cut at pauses. Gives each piece's frames and best hypothesis."""
        longest = round(MAX_PIECE_SECONDS * self.features.frames_per_second)
        for window in in_windows(utterances, len, WINDOW_FRAMES):
            pieces = [self.features.pieces(torch.tensor(each), longest) for each in window]
            found = iter(
                recognize(self.model, [one for own in pieces for one in own], options, self.lm)
            )
            for own in pieces:
                yield [(frames, next(found)[0]) for frames in own]


def build_model(
    layout: Mapping[str, Any],
    tokenizer: Tokenizer,
    features: Features,
    model_class: Callable[..., ESPnetASRModel] = ESPnetASRModel,
    specaug: Any = None,
) -> Any:
    size = len(tokenizer.tokens)
    encoder = build_encoder(layout["encoder"], layout["encoder_conf"], features.size)
    parts = {
        "vocab_size": size,
        "token_list": tokenizer.tokens,
        "specaug": specaug,
        "preencoder": _preencoder(features),
        "encoder": encoder,
        "decoder": build_decoder(
            layout["decoder"], layout["decoder_conf"], size, encoder.output_size()
        ),
        "ctc": _ctc(tokenizer, encoder.output_size()),
        **dict.fromkeys(_UNUSED_PARTS),
    }
    settings = {"report_wer": False, **layout["model_conf"]}
    if tokenizer.speller:  # ESPnet would compare the CTC branch's letters with the tokens
        settings["report_cer"] = False
    weight = settings.get("ctc_weight", 0)
    require(
        isinstance(weight, int | float) and 0 <= weight < 1,
        "model_conf: ctc_weight must be at least 0 and below 1",
    )
    checked = build(ESPnetASRModel, settings, "model_conf", **parts)
    return checked if model_class is ESPnetASRModel else model_class(**settings, **parts)


def _ctc(tokenizer: Tokenizer, input_size: int) -> CTC:
    if isinstance(tokenizer, WhisperTokenizer):
        return LetterCtc(tokenizer, input_size)
    return CTC(len(tokenizer.tokens), input_size)


def _preencoder(features: Features) -> PretrainedInput | None:
    if not features.is_encoded:
        return None
    tuned = features.layers_to_tune()
    return PretrainedInput(
        features.size, build(TunedLayers, tuned, "tuned_layers") if tuned else None
    )
