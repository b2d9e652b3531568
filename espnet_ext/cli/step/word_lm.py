from pathlib import Path

import click

from espnet_ext.cli.options import FILE, FOLDER, PATH
from espnet_ext.config import load
from espnet_ext.data.word_lm import WordLmConfig, estimate_word_lm, extra_sentences, import_word_lm
from espnet_ext.text.lexicon import Lexicon


@click.command()
@click.argument("config", type=FILE)
@click.argument("texts", type=FILE, nargs=-1, required=True)
@click.argument("output", type=PATH)
@click.option("--lexicon", type=FILE)
@click.option("--arpa", type=FILE, help="Take this LM instead of estimating one.")
@click.option("--text", "prose", type=(FILE, FOLDER), metavar="FILE DATA", help="More sentences.")
def command(
    config: Path,
    texts: tuple[Path, ...],
    output: Path,
    lexicon: Path | None,
    arpa: Path | None,
    prose: tuple[Path, Path] | None,
) -> None:
    if arpa:
        import_word_lm(arpa, texts[0], output)
    else:
        words = Lexicon.read(lexicon) if lexicon else Lexicon()
        estimate_word_lm(
            texts,
            words,
            load(WordLmConfig, config),
            output,
            extra_sentences(*prose) if prose else (),
        )
