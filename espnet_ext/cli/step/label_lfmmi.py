from pathlib import Path

import click

from espnet_ext.cli.options import FILE, PATH, scorer_options
from espnet_ext.lfmmi.decode import CorpusScorer
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.lfmmi.pseudo_labels import write_pseudo_labels
from espnet_ext.lfmmi.rescoring import Rescorer
from espnet_ext.lfmmi.search import SearchOptions, WordDecoder
from espnet_ext.model_folder import chosen_options


@click.command()
@click.argument("search", type=FILE)
@click.argument("output", type=PATH)
@scorer_options
@click.option("--share", type=click.FloatRange(0, 1, min_open=True), required=True)
def command(
    search: Path,
    output: Path,
    corpus: str,
    network: Path,
    graph: Path,
    dump: Path,
    ivectors: Path | None,
    rescorer: Path | None,
    device: str,
    share: float,
) -> None:
    scorer = CorpusScorer(AcousticNetwork.load(network).to(device), corpus, dump, ivectors)
    decoder, options = WordDecoder(graph), SearchOptions(**chosen_options(search))
    write_pseudo_labels(scorer, Rescorer(decoder, rescorer, device), graph, options, share, output)
