"""Charts of how the systems learnt."""

import io
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from espnet_ext.scoring.trainings import Training

_INCHES = (3.3, 2.3)  # as wide as a phone, so that the page need not shrink the labels


class Quantity(NamedTuple):
    key: str  # in history.json
    title: str
    explanation: str
    is_share: bool = False


LEARNING = (
    Quantity(
        "train/loss",
        "Training loss",
        "It should fall. Methods differ in their losses, so compare only the shapes.",
    ),
    Quantity(
        "valid/loss", "Dev loss", "If it rises while the training loss falls, the model overfits."
    ),
    Quantity(
        "valid/acc",
        "Dev accuracy of the decoder",
        "Tokens predicted correctly, given the true ones before them. Higher is better.",
        is_share=True,
    ),
    Quantity(
        "valid/cer_ctc",
        "Dev CER of the CTC branch",
        "Without a search or a language model. Lower is better.",
        is_share=True,
    ),
    Quantity(
        "valid/mmi",
        "Dev log-probability of the transcript",
        "The LF-MMI objective for each frame. Higher is better.",
    ),
)
DIAGNOSTICS = (
    Quantity(
        "train/accepted",
        "Tokens above the threshold",
        "The pseudo-labels that FixMatch learns from. Near 0%, it ignores untranscribed speech.",
        is_share=True,
    ),
    Quantity(
        "train/agreement",
        "Agreement with the pseudo-labels",
        "Tokens that the model predicts as they were labelled. Near 100%, little is left to learn.",
        is_share=True,
    ),
    Quantity(
        "train/empty",
        "Empty pseudo-transcripts",
        "Untranscribed utterances in which no word was heard. A rise is a sign of collapse.",
        is_share=True,
    ),
    Quantity(
        "train/xent",
        "Cross-entropy branch",
        "The log-probability of the alignment for each frame, which regularises LF-MMI. "
        "It should rise.",
    ),
    Quantity(
        "train/impossible",
        "Utterances too short for their text",
        "How many in a batch teach nothing, as no alignment fits. If many, check the transcripts.",
    ),
)


def line_style(index: int) -> dict[str, str]:
    """The values are valid in both matplotlib and CSS."""
    dashes = ("solid", "dashed", "dotted")[index // 10 % 3]
    return {"color": to_hex(f"C{index % 10}"), "linestyle": dashes}


def recorded(quantities: Sequence[Quantity], trainings: Mapping[str, Training]) -> list[Quantity]:
    return [each for each in quantities if any(own.points(each.key) for own in trainings.values())]


def chart_svg(quantity: Quantity, trainings: Mapping[str, Training]) -> str:
    """An <svg> element in the page's text colour. It has no names, so it holds no user's text."""
    figure, file = Figure(_INCHES, layout="constrained"), io.StringIO()
    _plot(figure.add_subplot(), quantity, trainings)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": quantity.key}):
        figure.savefig(file, format="svg", transparent=True)
    # The prologue and the metadata do not belong in a page, and the groups' ids would repeat.
    unwanted = r'\A.*?(?=<svg)|<metadata>.*?</metadata>|(?<=<g) id="[^"]*"'
    return re.sub(unwanted, "", file.getvalue(), flags=re.DOTALL).replace("#000000", "currentColor")


def learning_png(corpora: Mapping[str, Mapping[str, Training]]) -> bytes:
    """A row of charts for each corpus."""
    shown = {corpus: recorded(LEARNING, trainings) for corpus, trainings in corpora.items()}
    size = _INCHES[0] * max(map(len, shown.values())) + 1.8, 2.9 * len(corpora)
    figure, file = Figure(size, dpi=110, layout="constrained"), io.BytesIO()
    for row, corpus in zip(figure.subfigures(len(corpora), squeeze=False)[:, 0], corpora):
        legend: dict[str, Line2D] = {}
        for column, quantity in enumerate(shown[corpus], 1):
            axes = row.add_subplot(1, len(shown[corpus]), column)
            axes.set_title(quantity.title, fontsize=10)
            _plot(axes, quantity, corpora[corpus])
            legend |= {str(line.get_label()): line for line in axes.lines}
        row.legend(legend.values(), legend, title=corpus, loc="outside right upper", frameon=False)
    figure.savefig(file, format="png")
    return file.getvalue()


def _plot(axes: Axes, quantity: Quantity, trainings: Mapping[str, Training]) -> None:
    drawn = [each.folder for each in trainings.values()]
    for index, (name, training) in enumerate(trainings.items()):
        if points := training.points(quantity.key):
            before = training.before
            lead_in = before.points(quantity.key)[-1:] if before and before.folder in drawn else []
            updates, values = zip(*lead_in, *points, strict=True)
            marked = slice(len(lead_in), None)
            (line,) = axes.plot(updates, values, label=name, marker=".", markevery=marked)
            line.set(**line_style(index))
    axes.set_xlim(left=0)
    axes.set_xlabel("updates")
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=True))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if quantity.is_share:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    # A diagnostic share is judged by the ends of its scale, and a line of zeros has no scale.
    is_all_zero = axes.dataLim.ymin == axes.dataLim.ymax == 0
    if is_all_zero or (quantity.is_share and quantity in DIAGNOSTICS):
        axes.set_ylim(-0.04, 1.04)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
