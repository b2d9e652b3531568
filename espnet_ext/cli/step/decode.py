from pathlib import Path

import click

from espnet_ext.cli.options import FILE, FOLDER, PATH, engine_option, scorer_options
from espnet_ext.config import load
from espnet_ext.lfmmi.decode import CorpusScorer, DecodeConfig, decode_corpus
from espnet_ext.lfmmi.network import AcousticNetwork


@click.command()
@click.argument("config", type=FILE)
@click.argument("output", type=PATH)
@click.option("--data", type=FOLDER, required=True)
@scorer_options
@engine_option
def command(
    config: Path,
    output: Path,
    corpus: str,
    network: Path,
    graph: Path,
    data: Path,
    dump: Path,
    ivectors: Path | None,
    engine: str,
) -> None:
    scorer = CorpusScorer(AcousticNetwork.load(network), corpus, dump, ivectors)
    decode_corpus(scorer, data, graph, load(DecodeConfig, config), engine, output)
