"""The encoders and decoders that a config can name, without ESPnet's slow task modules."""

import pkgutil
from collections.abc import Mapping
from typing import Any

from torch import nn

from espnet_ext.config import build, require
from espnet_ext.errors import InputError, unknown_name

OWN_ENCODERS = {
    "berard": "espnet_ext.nets.berard:BerardEncoder",
    "blstm": "espnet_ext.nets.blstm:BlstmEncoder",
    "cnn_tdnnf": "espnet_ext.nets.cnn_tdnnf:CnnTdnnfEncoder",
    "hf_wav2vec2": "espnet_ext.nets.wav2vec2_encoder:Wav2Vec2Encoder",
    "hf_whisper": "espnet_ext.nets.whisper_encoder:UnpaddedEncoder",
}
OWN_DECODERS = {
    "attention_lstm": "espnet_ext.nets.lstm_decoder:AttentionLstmDecoder",
    "berard": "espnet_ext.nets.berard:BerardDecoder",
    "hf_whisper": "espnet_ext.nets.whisper_decoder:WhisperDecoder",
}
PRETRAINED = ("hf_wav2vec2", "hf_whisper")  # these take a `model`, and are saved with its `config`
# Those that read features. The others wrap pretrained models, and would load files that they name.
_STOCK_ENCODERS = {
    "branchformer": "BranchformerEncoder",
    "conformer": "ConformerEncoder",
    "contextual_block_conformer": "ContextualBlockConformerEncoder",
    "contextual_block_transformer": "ContextualBlockTransformerEncoder",
    "e_branchformer": "EBranchformerEncoder",
    "rnn": "RNNEncoder",
    "transformer": "TransformerEncoder",
    "vgg_rnn": "VGGRNNEncoder",
}
_STOCK_DECODERS = {
    "dynamic_conv": "transformer_decoder:DynamicConvolutionTransformerDecoder",
    "dynamic_conv2d": "transformer_decoder:DynamicConvolution2DTransformerDecoder",
    "lightweight_conv": "transformer_decoder:LightweightConvolutionTransformerDecoder",
    "lightweight_conv2d": "transformer_decoder:LightweightConvolution2DTransformerDecoder",
    "rnn": "rnn_decoder:RNNDecoder",
    "transformer": "transformer_decoder:TransformerDecoder",
}
ENCODERS = OWN_ENCODERS | {
    name: f"espnet2.asr.encoder.{name}_encoder:{cls}" for name, cls in _STOCK_ENCODERS.items()
}
DECODERS = OWN_DECODERS | {
    name: f"espnet2.asr.decoder.{place}" for name, place in _STOCK_DECODERS.items()
}


def build_encoder(name: str, settings: Mapping[str, Any], input_size: int) -> Any:
    encoder = _build("encoder", ENCODERS, name, settings, input_size=input_size)
    if name in ("rnn", "vgg_rnn"):
        require(
            settings.get("use_projection", True) or not settings.get("subsample"),
            "encoder_conf: ESPnet ignores subsample without use_projection",
        )
        encoder.stock = name, {**settings, "dropout": 0.0}
        _drop_out_in_training_only(encoder.enc[-1], settings.get("dropout", 0.0))
    return encoder


def build_decoder(name: str, settings: Mapping[str, Any], vocab_size: int, input_size: int) -> Any:
    sizes = {"vocab_size": vocab_size, "encoder_output_size": input_size}
    return _build("decoder", DECODERS, name, settings, **sizes)


def _build(
    kind: str, known: dict[str, str], name: str, settings: Mapping[str, Any], **sizes: int
) -> Any:
    """The part's `stock` is the name and settings under which stock ESPnet computes the same."""
    if name not in known:
        raise InputError(unknown_name(kind, name, known))
    part = build(pkgutil.resolve_name(known[name]), settings, f"{kind}_conf", **sizes)
    part.stock = getattr(part, "stock", (name, dict(settings)))
    return part


def _drop_out_in_training_only(layers: nn.Module, rate: float) -> None:
    """ESPnet's projected RNN drops out in eval mode too."""
    layers.register_forward_pre_hook(lambda own, _: setattr(own, "dropout", rate * own.training))
