from pathlib import Path

import click

from espnet_ext.cli.options import FILE, FOLDER, PATH
from espnet_ext.cli.step.options import leak_log_option
from espnet_ext.config import load
from espnet_ext.data.leaks import leak_log
from espnet_ext.data.word_lm import LmText, WordLmConfig, import_word_lm
from espnet_ext.text.cleaner import Cleaner
from espnet_ext.text.lexicon import Lexicon


@click.command()
@click.argument("config", type=FILE)
@click.argument("text", type=FILE)
@click.argument("split", type=FOLDER)
@click.argument("output", type=PATH)
@click.option("--source", "sources", type=FOLDER, multiple=True, help="Another corpus's split.")
@click.option("--text", "prose", type=FILE, help="More sentences.")
@click.option("--lexicon", type=FILE)
@click.option("--arpa", type=FILE, help="Take this LM instead of estimating one.")
@click.option("--for-lfmmi", is_flag=True)
@leak_log_option
def command(
    config: Path,
    text: Path,
    split: Path,
    output: Path,
    sources: tuple[Path, ...],
    prose: Path | None,
    lexicon: Path | None,
    arpa: Path | None,
    for_lfmmi: bool,
    leaks: Path | None,
) -> None:
    with leak_log(leaks) as log:
        if arpa:
            import_word_lm(arpa, text, output, Cleaner.read(split).word_boundaries)
            log.not_checked(f"the text behind {arpa.name}")
            return
        sentences = LmText(text, split, log)
        for source in sources:
            sentences.add_corpus(source)
        if prose:
            sentences.add_prose(prose)
        words = Lexicon.read(lexicon) if lexicon else Lexicon()
        sentences.write_lm(words, load(WordLmConfig, config), for_lfmmi, output)
