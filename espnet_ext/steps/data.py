"""Stages 1 to 3: from a corpus as it comes to features in Kaldi archives."""

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from espnet_ext.config import laid_over, load, read_yaml, write_yaml
from espnet_ext.data.utterance import MAX_TRAINING_SECONDS, Source
from espnet_ext.files import read_json
from espnet_ext.progress import note
from espnet_ext.runner.step_function import Config, Input, Output, step, version


@version(2)
@step
def manifests(provider: str, corpus_dir: Input, output: Output) -> None:
    """Write Lhotse manifests for a known corpus."""
    importlib.import_module(f"espnet_ext.corpora.{provider}").prepare(corpus_dir, output)


@version(3)
@step
def import_source(
    source: Input,
    output: Output,
    *,
    unlabelled: bool = False,
    allow_commands: bool = False,
    tiers: str = "",
) -> None:
    """Write Lhotse manifests for any data source."""
    from espnet_ext.data.file_names import link_odd_names, require_plain_name
    from espnet_ext.data.manifests import write_manifests
    from espnet_ext.data.sources import read_source, set_aside_untranscribed

    require_plain_name(output)
    found = read_source(source, output / "piped", allow_commands, tiers).usable()
    link_odd_names(found.utterances, output / "links")
    set_aside_untranscribed(found)
    if not unlabelled and (count := len(found.parts().get("unlabelled", []))):
        note(f"{count} utterances have no transcript; only FixMatch and self-training use them")
    write_manifests(output, found)


@step
def general_lexicon(own: Input, cmudict: Input, output: Output) -> None:
    """Add CMUdict to a corpus's lexicon."""
    from espnet_ext.corpora.cmudict import read_cmudict
    from espnet_ext.text.lexicon import Lexicon

    read_cmudict(cmudict).overridden_by(Lexicon.read(own)).write(output)


@version(2)
@step
def split(
    manifests: Input,
    output: Output,
    *,
    is_target: bool = False,
    max_seconds: float | None = None,
    normalize: bool = False,
    letters: str = "",
    not_letters: str = "",
    keep_unlabelled: bool = False,
    more_unlabelled: Input | None = None,
    prepared: Path | None = None,
    cut_long: bool = False,
    leaks: Output | None = None,
) -> None:
    """Check, clean and split a corpus.

    OUTPUT.parts remembers the part of each utterance from one run to the next. In a work folder of
    release 0.3.0, it starts from the parts in --prepared. With --cut-long, a recording of over
    --max-seconds is cut into utterances by aligning its transcript.
    """
    from espnet_ext.data.leaks import leak_log
    from espnet_ext.data.split_corpus import Splitting, remember_parts_of, split_corpus
    from espnet_ext.text.orthography import Cleaning

    memory = output.with_name(f"{output.name}.parts")
    if prepared:
        remember_parts_of(prepared, memory)
    cleaning = Cleaning(normalize, letters, not_letters)
    longest = max_seconds or MAX_TRAINING_SECONDS
    cut = _cut_by_aligning if cut_long else None
    wanted = Splitting(is_target, longest, cleaning, keep_unlabelled, more_unlabelled, cut)
    with leak_log(leaks) as log:
        split_corpus(manifests, output, wanted, memory, log, output.name)


def _cut_by_aligning(*arguments: Any) -> Source:
    from espnet_ext.alignment.cutting import with_long_transcribed_cut  # takes seconds

    return with_long_transcribed_cut(*arguments)


@version(2)
@step
def prepare(
    split: Input,
    output: Output,
    *,
    speed: Sequence[float] = (1.0,),
    pitch: Sequence[float] = (),
    train_share: float = 1.0,
    labelled_share: float = 1.0,
    withheld: Output | None = None,
    may_lack_unlabelled: bool = False,
    other_target: Sequence[Input] = (),
    leaks: Output | None = None,
) -> None:
    """Filter leaks out of a split corpus, and add perturbed copies.

    With --withheld there is also an unlabelled part, whose transcripts go to that file.
    """
    from espnet_ext.data.leaks import leak_log
    from espnet_ext.data.prepare import Preparation, prepare_corpus

    speeds, pitches = sorted(set(speed)), sorted(set(pitch))
    wanted = Preparation(
        speeds, pitches, train_share, labelled_share, withheld, other_target, may_lack_unlabelled
    )
    with leak_log(leaks) as log:
        prepare_corpus(split, output, wanted, log)


@step
def size_config(config: Config, sizes: Config, corpora: Sequence[Input], output: Output) -> None:
    """Write the training config for the amount of speech in CORPORA.

    SIZES maps minutes of speech to settings. All up to that amount are laid over CONFIG.
    """
    minutes = sum(read_json(data / "train/size.json")["seconds"] for data in corpora) / 60
    settings = read_yaml(config) | {"sized_for_minutes": 0}
    for least, overlay in sorted(read_yaml(sizes).items()):
        if minutes >= float(least):
            settings = laid_over(settings, overlay | {"sized_for_minutes": int(least)})
    write_yaml(output, settings)
    note(f"the config for {minutes:.0f} minutes of speech is {output}")


@step
def features(
    config: Config,
    data: Input,
    output: Output,
    *,
    default_kind: str = "fbank",
    without_tests: bool = False,
    noisy_share: float = 0.0,
    shard: tuple[int, int] = (1, 1),
    device: str = "cpu",
) -> None:
    """Dump the features of a prepared corpus, or of one of several shards of it."""
    from espnet_ext.data.shards import Shard
    from espnet_ext.features.dump import dump_features
    from espnet_ext.features.registry import read_features

    extractor = read_features(config, device, default_kind)
    dump_features(data, output, extractor, Shard(*shard), not without_tests, noisy_share)


@step
def join_dumps(shards: Sequence[Input], output: Output) -> None:
    """Join the features that several jobs dumped."""
    from espnet_ext.features import dump

    dump.join_dumps(shards, output)


@step
def ivector_extractor(config: Config, dumps: Sequence[Input], output: Output) -> None:
    """Train an i-vector extractor."""
    from espnet_ext.features.ivector_training import IvectorConfig, train_extractor

    train_extractor(dumps, load(IvectorConfig, config)).save(output)


@step
def ivectors(
    extractor: Input,
    dump: Input,
    output: Output,
    *,
    per: Literal["utterance", "speaker"] = "utterance",
) -> None:
    """Dump i-vectors."""
    from espnet_ext.features.ivector import IvectorExtractor
    from espnet_ext.features.ivector_training import dump_ivectors

    dump_ivectors(IvectorExtractor.load(extractor), dump, output, per == "speaker")


@step
def word_lm(
    config: Config,
    text: Input,
    split: Input,
    output: Output,
    *,
    source: Sequence[Input] = (),
    prose: Input | None = None,
    lexicon: Input | None = None,
    arpa: Input | None = None,
    for_lfmmi: bool = False,
    leaks: Output | None = None,
) -> None:
    """Estimate the word LM from TEXT, other corpora's splits and prose, or else import --arpa."""
    from espnet_ext.data.leaks import leak_log
    from espnet_ext.data.word_lm import LmText, WordLmConfig, import_word_lm
    from espnet_ext.text.cleaner import Cleaner
    from espnet_ext.text.lexicon import Lexicon

    with leak_log(leaks) as log:
        if arpa:
            import_word_lm(arpa, text, output, Cleaner.read(split).word_boundaries)
            log.not_checked(f"the text behind {arpa.name}")
            return
        sentences = LmText(text, split, log)
        for other_split in source:
            sentences.add_corpus(other_split)
        if prose:
            sentences.add_prose(prose)
        words = Lexicon.read(lexicon) if lexicon else Lexicon()
        sentences.write_lm(words, load(WordLmConfig, config), for_lfmmi, output)
