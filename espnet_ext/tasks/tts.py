"""ESPnet's TTS task, for the speech chain's multi-speaker Tacotron 2."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from espnet2.tasks.tts import TTSTask, tts_choices
from espnet2.tts.tacotron2.tacotron2 import Tacotron2

from espnet_ext.config import build, require
from espnet_ext.data.archives import read_archive, write_archive
from espnet_ext.data.tables import read_table
from espnet_ext.features.interface import Features
from espnet_ext.features.registry import read_features
from espnet_ext.fixmatch.chain import SpeechChain
from espnet_ext.fixmatch.xvector import XvectorNetwork
from espnet_ext.nets.tacotron import BatchedTacotron2
from espnet_ext.tasks.labelled import PARTS, LabelledTask, tokenizing
from espnet_ext.text.tokens import TokenConfig, Tokenizer

tts_choices.classes["batched_tacotron2"] = BatchedTacotron2


class TtsTask(LabelledTask, TTSTask):
    """It reads the recogniser's own features, and always characters."""

    architecture_keys = ("tts_conf",)
    path_keys = ("data", "dump", "xvectors")
    per_class_weights = re.compile(r"embed|gvec|prob_out")

    @classmethod
    def add_task_arguments(cls, parser: argparse.ArgumentParser) -> None:
        super().add_task_arguments(parser)
        cls.add_corpus_arguments(parser)
        parser.add_argument("--xvectors", help="The x-vector network")

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        return super().defaults() | {"tts": "batched_tacotron2", "normalize": None}

    @classmethod
    def optional_data_names(cls, train: bool = True, inference: bool = False) -> tuple[str, ...]:
        return ("spembs",)

    @classmethod
    def build_preprocess_fn(cls, args: argparse.Namespace, train: bool) -> Callable[..., Any]:
        return tokenizing(Tokenizer(args.token_list))

    @classmethod
    def check(cls, args: argparse.Namespace, features: Features) -> None:
        require(args.tts == "batched_tacotron2", "the speech chain needs tts: batched_tacotron2")
        sizes = {"idim": 3, "odim": features.size, "spk_embed_dim": 2}
        build(Tacotron2, args.tts_conf, "tts_conf", **sizes)  # only its signature names the keys
        cls.check_optimizer(args, BatchedTacotron2(**args.tts_conf, **sizes))

    @classmethod
    def prepare(cls, args: argparse.Namespace) -> None:
        features, xvectors = (
            read_features(Path(args.dump)),
            XvectorNetwork.load(Path(args.xvectors)),
        )
        cls.claim_output_dir(args, [*cls.labelled_files(args.data, args.dump), Path(args.xvectors)])
        texts = {part: read_table(Path(args.data, part, "text")) for part in PARTS.values()}
        for mode, part in PARTS.items():
            speech, shapes = cls.speech(args.dump, part)
            scp = Path(args.output_dir, "xvectors", f"{part}.scp")
            frames = read_archive(Path(args.dump, part, "feats.scp"))
            write_archive(
                scp, ((k, xvectors.embed(torch.tensor(frames[k])).numpy()) for k in shapes)
            )
            tables = {
                "speech": speech,
                "text": ("text", texts[part]),
                "spembs": ("kaldi_ark", read_table(scp)),
            }
            cls.set_data(
                args, mode, tables, {k: shape for k, shape in shapes.items() if texts[part][k]}
            )
        tokenizer = TokenConfig("char").learn(list(texts[PARTS["train"]].values()))
        args.token_list, args.odim = tokenizer.tokens, features.size
        args.tts_conf = args.tts_conf | {"spk_embed_dim": xvectors.size}

    @classmethod
    def save(cls, args: argparse.Namespace, weights: dict[str, Any], folder: Path) -> None:
        layout = {"idim": len(args.token_list), "odim": args.odim, **args.tts_conf}
        tts, xvectors = BatchedTacotron2(**layout), XvectorNetwork.load(Path(args.xvectors))
        tts.load_state_dict({name: weights[f"tts.{name}"] for name in tts.state_dict()})
        features = read_features(Path(args.dump))
        SpeechChain(tts, xvectors, Tokenizer(args.token_list), features).save(folder, layout)
