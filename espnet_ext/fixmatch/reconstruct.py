"""Reconstructing a whole archive once, with counts and pictures of the result."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from espnet_ext.attention.batches import WINDOW_FRAMES
from espnet_ext.data.archives import read_archive, write_archive
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.features.registry import read_features
from espnet_ext.fixmatch.chain import Reconstruction, SpeechChain
from espnet_ext.progress import note, warn, with_progress
from espnet_ext.windows import in_windows

_PICTURES = 4  # of accepted reconstructions, and as many of rejected ones
_ALARMING_SHARE = 0.5


def reconstruct_part(chain: SpeechChain, part: Path, text: Path, output: Path) -> None:
    """Write feats.scp, `rejected` and pictures. A rejected utterance keeps its own features."""
    chain.require_features(read_features(part.parent), part)
    features, texts = read_archive(part / "feats.scp"), read_table(text)
    faults: dict[str, str] = {}
    drawn: Counter[str] = Counter()

    def views() -> Iterator[tuple[str, np.ndarray]]:
        for window in in_windows(features.items(), lambda item: len(item[1]), WINDOW_FRAMES):
            results = chain([torch.tensor(x) for _, x in window], [texts[key] for key, _ in window])
            for (key, original), result in zip(window, results, strict=True):
                kind = "rejected" if result.fault else "accepted"
                if drawn[kind] < _PICTURES and result.attention.numel():
                    drawn[kind] += 1
                    picture = _picture(f"{key}: {texts[key]}", original, result)
                    picture.savefig(output / f"{kind}{drawn[kind]}.png")
                if result.fault:
                    faults[key] = result.fault
                yield key, original if result.fault else result.frames.numpy()

    write_archive(output / "feats.scp", with_progress(views(), len(features)))
    write_table(output / "rejected", faults)
    reasons = "".join(f"; {n} {fault}" for fault, n in Counter(faults.values()).most_common())
    summary = f"{len(faults)} of {len(features)} reconstructions are rejected{reasons}"
    if len(faults) > _ALARMING_SHARE * len(features):
        warn(f"THE TTS FAILED: {summary}. Train it longer, and see the pictures in {output}")
    else:
        note(summary)


def _picture(title: str, original: np.ndarray, result: Reconstruction) -> Figure:
    figure = Figure(figsize=(8, 6), layout="constrained")
    figure.suptitle(title[:80], parse_math=False)
    scale = {"vmin": original.min(), "vmax": original.max()}
    panels = {
        "original": (original, "mel bin", scale),
        f"reconstruction ({result.fault or 'accepted'})": (result.frames.numpy(), "mel bin", scale),
        "TTS attention": (result.attention.numpy(), "token", {}),
    }
    for axes, (name, (image, rows, limits)) in zip(figure.subplots(3), panels.items(), strict=True):
        extent = 0, len(original), 0, image.shape[1]
        axes.imshow(image.T, origin="lower", aspect="auto", extent=extent, **limits)
        axes.set(title=name, ylabel=rows)
    axes.set_xlabel("frame")
    return figure
