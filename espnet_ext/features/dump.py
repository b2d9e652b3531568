"""Features of a prepared corpus, as the Kaldi archives that ESPnet loads."""

import shutil
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from lhotse.cut.data import DataCut

from espnet_ext.data.archives import write_archive
from espnet_ext.data.manifests import cut_audio, read_cuts
from espnet_ext.data.tables import write_table
from espnet_ext.files import write_json
from espnet_ext.progress import with_progress


def dump_features(data: Path, output: Path, extractor: Any) -> None:
    """Write feats.scp, speech_shape and utt2spk for each part that is trained on or decoded.

    `extractor` is `SpectralFeatures` or `LogMelFeatures`.
    """
    shutil.rmtree(output, ignore_errors=True)
    write_json(output / "features.json", asdict(extractor))
    for part in sorted(data.iterdir()):
        if part.name == "train":  # train_sp stands for it
            continue
        cuts = read_cuts(part / "cuts.jsonl.gz")
        shapes = write_archive(output / part.name / "feats.scp", _features(cuts, extractor))
        table = {key: f"{frames},{size}" for key, (frames, size) in shapes.items()}
        write_table(output / part.name / "speech_shape", table)
        shutil.copy(part / "utt2spk", output / part.name)


def _features(cuts: list[DataCut], extractor: Any) -> Iterator[tuple[str, np.ndarray]]:
    for cut in with_progress(cuts, len(cuts)):
        custom = cut.supervisions[0].custom or {}
        pitch = [custom["pitch_factor"]] if "pitch_factor" in custom else []
        yield cut.id, extractor(cut_audio(cut, extractor.sample_rate), *pitch)
