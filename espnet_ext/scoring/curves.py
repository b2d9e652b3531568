"""Pictures of how the systems learnt."""

import io
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

History = Sequence[Mapping[str, float]]  # for each epoch, from history.json
LEARNING = {
    "train/loss": "training loss",
    "valid/loss": "dev loss",
    "valid/acc": "dev accuracy of the decoder",
    "valid/cer_ctc": "dev CER of the CTC branch",
    "valid/mmi": "dev log-probability of the transcript, per frame",
}
DIAGNOSTICS = {
    "train/accepted": "pseudo-labels accepted",
    "train/agreement": "agreement of the views",
    "train/empty": "empty prefixes",
    "train/xent": "cross-entropy branch",
    "train/impossible": "utterances in a batch that no numerator path fits",
}


def draw_curves(histories: Mapping[str, History], titles: Mapping[str, str]) -> bytes | None:
    """A PNG with a panel for each of `titles` that some system has. A system keeps its colour."""
    keys = [key for key in titles if any(key in own[-1] for own in histories.values())]
    if not keys:
        return None
    figure = Figure((3.1 * len(keys) + 1.8, 2.9), dpi=110, layout="constrained")
    lines = {}
    for key, axes in zip(keys, figure.subplots(1, len(keys), squeeze=False)[0], strict=True):
        for index, (name, history) in enumerate(histories.items()):
            if points := [
                (each["train/total_count"], each[key]) for each in history if key in each
            ]:
                style = {"color": f"C{index % 10}", "linestyle": ("-", "--", ":")[index // 10 % 3]}
                (lines[name],) = axes.plot(*zip(*points, strict=True), marker=".", **style)  # type: ignore[arg-type]
        axes.set_title(titles[key], fontsize=9)
        axes.set_xlabel("updates of the last training", fontsize=8)
        axes.tick_params(labelsize=8)
        axes.grid(alpha=0.3)
    figure.legend(lines.values(), lines, loc="outside right upper", fontsize=8, frameon=False)
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return file.getvalue()
