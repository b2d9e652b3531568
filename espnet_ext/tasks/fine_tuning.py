"""What the ASR task needs where its encoder or decoder is a pretrained model's."""

import argparse
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from espnet2.utils.nested_dict_action import NestedDictAction
from torch import Tensor

from espnet_ext.attention.parts import PRETRAINED
from espnet_ext.config import require
from espnet_ext.data.tables import read_table
from espnet_ext.features.interface import Features
from espnet_ext.files import read_json
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.tokens import TokenConfig, Tokenizer
from espnet_ext.text.whisper_tokens import WhisperTokenizer


def add_fine_tuning_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pretrained", help="The `model` of a pretrained encoder and decoder")
    parser.add_argument(
        "--passes",
        type=float,
        default=0.0,
        help="How often all epochs together go through the speech. It sets num_iters_per_epoch",
    )
    parser.add_argument(
        "--batch_seconds", type=float, default=20.0, help="With passes, it sets a batch's size"
    )
    parser.add_argument(
        "--kept_change",
        action=NestedDictAction,
        default={},
        help="For the encoder and the decoder, the share of training's change that is saved",
    )
    parser.add_argument(
        "--kept_change_updates",
        type=int,
        default=0,
        help="A training with fewer updates keeps more of its change, as it forgets less",
    )


def check_kept_change(args: argparse.Namespace) -> None:
    for part, share in args.kept_change.items():
        is_pretrained = part in ("encoder", "decoder") and getattr(args, part) in PRETRAINED
        require(is_pretrained, f"kept_change: '{part}' is not a pretrained encoder or decoder")
        is_share = isinstance(share, int | float) and 0 <= share <= 1
        require(is_share, f"kept_change: {part} must be a number from 0 to 1")


def kept_shares(args: argparse.Namespace) -> dict[str, float]:
    """They fall from 1 to those of `kept_change`, in step with the training's length."""
    updates = (args.num_iters_per_epoch or math.inf) * args.max_epoch
    if updates >= args.kept_change_updates:
        return args.kept_change
    reached = updates / args.kept_change_updates
    return {part: 1 - (1 - share) * reached for part, share in args.kept_change.items()}


def with_kept_change(
    trained: Mapping[str, Tensor], start: Mapping[str, Tensor], shares: Mapping[str, float]
) -> dict[str, Tensor]:
    """Weights on the way from `start` to `trained` keep more of what the model knew.

    That is WiSE-FT (Wortsman et al., 2022). LoRA's change is a product, so only one factor shrinks.
    """
    weights = dict(trained)
    for name in trained.keys() & start.keys():
        part = name.partition(".")[0]
        if part in shares and ".lora.0." not in name:
            weights[name] = start[name].lerp(trained[name], shares[part])
    return weights


def layout_of(args: argparse.Namespace) -> dict[str, Any]:
    """The settings, with --pretrained as the `model` of the parts that take one."""
    kinds = [kind for kind in ("encoder", "decoder") if getattr(args, kind) in PRETRAINED]
    require(
        bool(kinds) or not args.pretrained, "fine-tuning needs encoder: hf_whisper or hf_wav2vec2"
    )
    model = {"model": args.pretrained} if args.pretrained else {}
    return vars(args) | {f"{kind}_conf": getattr(args, f"{kind}_conf") | model for kind in kinds}


def any_tokenizer(args: argparse.Namespace) -> Tokenizer:
    """For checking a config before there is any text."""
    if args.decoder == "hf_whisper" and (model := layout_of(args)["decoder_conf"].get("model")):
        return WhisperTokenizer.learn(Path(model), Cleaner(), [])
    return TokenConfig().learn(["a b"])


def size_epochs(args: argparse.Namespace, corpora: Sequence[Path], features: Features) -> None:
    """A perturbed copy of an utterance counts as one more pass over it."""
    require(min(args.passes, args.batch_seconds) > 0, "passes and batch_seconds must be above 0")
    seconds = sum(read_json(data / "train/size.json")["seconds"] for data in corpora)
    utterances = sum(len(read_table(data / "train/text")) for data in corpora)
    args.batch_size = max(round(args.batch_seconds * utterances / seconds), args.ngpu, 1)
    args.batch_bins = round(args.batch_seconds * features.frames_per_second)
    updates = args.passes * utterances / args.batch_size
    args.num_iters_per_epoch = math.ceil(updates / args.max_epoch)
