"""Features of a prepared corpus, as the Kaldi archives that ESPnet loads."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from lhotse.cut.data import DataCut

from espnet_ext.data.archives import write_archive
from espnet_ext.data.manifests import cut_audio, read_cuts
from espnet_ext.data.parts import parts_in
from espnet_ext.data.prepare import perturbation_of
from espnet_ext.data.shards import WHOLE, Shard
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.data.utterance import is_test
from espnet_ext.features.interface import FEATURES_FILE, Features
from espnet_ext.features.noise import in_random_surroundings
from espnet_ext.files import file_digest, read_json, write_json, write_lines
from espnet_ext.progress import with_progress


def dump_features(
    data: Path,
    output: Path,
    extractor: Features,
    shard: Shard = WHOLE,
    tests: bool = True,
    noisy_share: float = 0.0,
) -> None:
    """Write feats.scp, speech_shape and utt2spk for each part that is trained on or decoded.

    `noisy_share` of the perturbed copies of the transcribed speech get noise or reverberation.
    """
    extractor.write(output)
    for part in parts_in(data):
        # train_sp stands for train.
        if part.name == "train" or (is_test(part.name) and not tests):
            continue
        speakers = dict(shard.of(read_table(part / "utt2spk").items()))
        cuts = with_progress(shard.of(read_cuts(part / "cuts.jsonl.gz")), len(speakers))
        features = _features(cuts, extractor, noisy_share if part.name == "train_sp" else 0)
        shapes = write_archive(output / part.name / "feats.scp", features)
        table = {key: f"{frames},{size}" for key, (frames, size) in shapes.items()}
        write_table(output / part.name / "speech_shape", table)
        write_table(output / part.name / "utt2spk", speakers)


def join_dumps(shards: Sequence[Path], output: Path) -> None:
    """The archives stay where they are. Their digests show later steps when they change."""
    write_json(output / FEATURES_FILE, read_json(shards[0] / FEATURES_FILE))
    for part in (path.name for path in parts_in(shards[0])):
        for name in ("feats.scp", "speech_shape", "utt2spk"):
            rows = (row for shard in shards for row in read_table(shard / part / name).items())
            write_table(output / part / name, dict(rows))
        write_lines(
            output / part / "digests", (file_digest(x / part / "feats.ark") for x in shards)
        )


def _features(
    cuts: Iterable[DataCut], extractor: Features, noisy_share: float
) -> Iterator[tuple[str, np.ndarray]]:
    for cut in cuts:
        pitch_factor = (cut.supervisions[0].custom or {}).get("pitch_factor", 1.0)
        samples = cut_audio(cut, extractor.sample_rate)
        if noisy_share and perturbation_of(cut):
            rng = np.random.default_rng(zlib.crc32(cut.id.encode()))  # the same in any shard
            if rng.random() < noisy_share:
                samples = in_random_surroundings(samples, extractor.sample_rate, rng)
        yield cut.id, extractor(samples, pitch_factor)
