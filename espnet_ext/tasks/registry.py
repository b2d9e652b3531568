"""Our classes under the names that ESPnet YAML uses for them."""

from espnet2.tasks import abs_task

from espnet_ext.features.augment import SpectralAugment
from espnet_ext.nets.cnn_tdnnf import CnnTdnnfEncoder
from espnet_ext.tasks.offline import import_offline
from espnet_ext.training.muon import Muon
from espnet_ext.training.schedule import WarmupDecay

ENCODERS = {"cnn_tdnnf": CnnTdnnfEncoder}
SPECAUGS = {"spectral_augment": SpectralAugment}


def register() -> None:
    """Make our names valid in stock ESPnet's ASR task. Call it before a parser is built."""
    # Every task imports this module, and LF-MMI's needs none of these.
    from espnet_ext.fixmatch.augment import SpeechChainAugment
    from espnet_ext.nets.blstm import BlstmEncoder
    from espnet_ext.nets.lstm_decoder import AttentionLstmDecoder

    asr = import_offline("espnet2.tasks.asr")
    asr.encoder_choices.classes.update(ENCODERS, blstm=BlstmEncoder)
    asr.decoder_choices.classes.update(attention_lstm=AttentionLstmDecoder)
    asr.specaug_choices.classes.update(SPECAUGS, speech_chain=SpeechChainAugment)
    register_optimizers()


def register_optimizers() -> None:
    abs_task.optim_classes["muon"] = Muon


def register_schedulers() -> None:
    """Only for tasks that run `RecipeTrainer`, which tells the schedule how long the run is."""
    abs_task.scheduler_classes["warmup_decay"] = WarmupDecay
