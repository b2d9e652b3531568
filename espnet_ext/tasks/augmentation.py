"""The `specaug` of a recogniser's config."""

import argparse

from espnet2.asr.specaug.abs_specaug import AbsSpecAug
from espnet2.train.class_choices import ClassChoices

from espnet_ext.config import build, require
from espnet_ext.features.interface import Features
from espnet_ext.tasks.registry import SPECAUGS

SPECAUG_CHOICES = ClassChoices("specaug", SPECAUGS, AbsSpecAug, default=None)


def build_specaug(args: argparse.Namespace, features: Features) -> AbsSpecAug | None:
    if not args.specaug:
        return None
    require(
        features.is_spectrum or not args.specaug_conf.get("warp"),
        "specaug_conf: warp needs spectra, which a pretrained encoder does not give",
    )
    return build(
        SPECAUG_CHOICES.get_class(args.specaug),
        args.specaug_conf,
        "specaug_conf",
        num_bins=features.num_bins,
        sample_rate=features.sample_rate,
        frames_per_second=features.frames_per_second,
    )
