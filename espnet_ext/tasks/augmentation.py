"""The `specaug` of a recogniser's config."""

import argparse
from typing import Any

from espnet2.asr.specaug.abs_specaug import AbsSpecAug
from espnet2.train.class_choices import ClassChoices

from espnet_ext.config import build, require
from espnet_ext.features.pretrained import PretrainedFeatures
from espnet_ext.tasks.registry import SPECAUGS

SPECAUG_CHOICES = ClassChoices("specaug", SPECAUGS, AbsSpecAug, default=None)


def build_specaug(args: argparse.Namespace, features: Any, **layout: int) -> AbsSpecAug | None:
    if not args.specaug:
        return None
    require(
        not (isinstance(features, PretrainedFeatures) and args.specaug_conf.get("warp")),
        "specaug_conf: warp needs spectra, which a pretrained encoder does not give",
    )
    kind, rate = SPECAUG_CHOICES.get_class(args.specaug), features.sample_rate
    return build(kind, args.specaug_conf, "specaug_conf", sample_rate=rate, **layout)
