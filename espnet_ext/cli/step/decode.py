from pathlib import Path

import click

from espnet_ext.cli.options import FILE, FOLDER, PATH, engine_option, scorer_options
from espnet_ext.cli.step.options import metric_options
from espnet_ext.config import load
from espnet_ext.lfmmi.decode import CorpusScorer, DecodeConfig, decode_corpus
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.lfmmi.rescoring import Rescorer
from espnet_ext.lfmmi.search import WordDecoder
from espnet_ext.scoring.tuning import Metric, metric_for


@click.command()
@click.argument("config", type=FILE)
@click.argument("output", type=PATH)
@click.option("--data", type=FOLDER, required=True)
@scorer_options
@engine_option
@metric_options
def command(
    config: Path,
    output: Path,
    corpus: str,
    network: Path,
    graph: Path,
    data: Path,
    dump: Path,
    ivectors: Path | None,
    rescorer: Path | None,
    device: str,
    engine: str,
    split: Path,
    metric: Metric | None,
    spoken: str,
) -> None:
    scorer = CorpusScorer(AcousticNetwork.load(network).to(device), corpus, dump, ivectors)
    search = Rescorer(WordDecoder(graph, engine), rescorer, device)
    decode_corpus(
        scorer, search, data, load(DecodeConfig, config), metric_for(split, metric, spoken), output
    )
