from pathlib import Path

import click

from espnet_ext.cli.options import FILE, PATH
from espnet_ext.config import load
from espnet_ext.lfmmi.word_lm import WordLmConfig, estimate_word_lm, import_word_lm
from espnet_ext.text.lexicon import Lexicon


@click.command()
@click.argument("config", type=FILE)
@click.argument("texts", type=FILE, nargs=-1, required=True)
@click.argument("output", type=PATH)
@click.option("--lexicon", type=FILE)
@click.option("--arpa", type=FILE, help="Take this LM instead of estimating one.")
def command(
    config: Path, texts: tuple[Path, ...], output: Path, lexicon: Path | None, arpa: Path | None
) -> None:
    if arpa:
        import_word_lm(arpa, texts[0], output)
    else:
        words = Lexicon.read(lexicon) if lexicon else Lexicon()
        estimate_word_lm(texts, words, load(WordLmConfig, config), output)
