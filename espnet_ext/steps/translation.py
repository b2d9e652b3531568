"""The steps that make and score the labels of speech translation."""

from collections.abc import Iterable, Sequence

from espnet_ext.config import load
from espnet_ext.files import read_json, write_json
from espnet_ext.runner.step_function import Config, Input, Output, ResumedOutput, step

_MAX_SCORED_UTTERANCES = 2000


@step
def parallel_text(
    source: Input,
    target: Input,
    output: Output,
    *,
    files: tuple[Input, Input] | None = None,
    translations: Input | None = None,
    leaks: Output | None = None,
) -> None:
    """Clean and split the sentence pairs for MT.

    They are the lines of two --files, or SOURCE's training transcripts with their --translations.
    """
    from espnet_ext.data.leaks import leak_log
    from espnet_ext.data.tables import read_table
    from espnet_ext.st_transfer.parallel_text import read_pairs, write_parallel_text

    pairs: Iterable[tuple[str, str]]
    if files:
        pairs = read_pairs(*files)
    else:
        human = read_table(translations) if translations else {}
        transcripts = read_table(source / "train/text")
        pairs = ((text, human.get(key, "")) for key, text in transcripts.items())
    with leak_log(leaks) as log:
        write_parallel_text(pairs, source, target, output, log)


@step
def translate(
    config: Config,
    model: Input,
    data: Input,
    output: ResumedOutput,
    *,
    languages: tuple[str, str],
    shard: tuple[int, int] = (1, 1),
    device: str = "cpu",
) -> None:
    """Write n-best translations of a corpus's transcripts, or of one of several shards of them."""
    from espnet_ext.data.shards import Shard
    from espnet_ext.data.tables import read_table
    from espnet_ext.st_transfer.config import read_label_config
    from espnet_ext.st_transfer.translate import translate

    rows = (row for part in ("train", "dev") for row in read_table(data / part / "text").items())
    transcripts = dict(Shard(*shard).of(rows))
    translate(transcripts, model, languages, read_label_config(config), output, device)


@step
def select_labels(
    config: Config,
    source: Input,
    target: Input,
    output: Output,
    *,
    shard: Sequence[Input] = (),
    translations: Input | None = None,
    change: Sequence[tuple[str, str]] = (),
    leaks: Output | None = None,
) -> None:
    """Choose the labels for speech translation: from MT's shards, or else human --translations."""
    from espnet_ext.data.leaks import leak_log
    from espnet_ext.data.tables import read_table
    from espnet_ext.st_transfer import select
    from espnet_ext.st_transfer.config import read_label_config
    from espnet_ext.st_transfer.nbest import read_nbest
    from espnet_ext.st_transfer.translate import translation_files

    files = [file for folder in shard for file in translation_files(folder)]
    by_machine = read_nbest(files) if shard else None
    by_humans = read_table(translations) if translations else {}
    settings = read_label_config(config, change)
    with leak_log(leaks) as log:
        select.select_labels(by_machine, by_humans, source, target, settings, output, log)


@step
def score_translation(
    config: Config,
    network: Input,
    dump: Input,
    labels: Input,
    output: Output,
    *,
    device: str = "cpu",
) -> None:
    """Find a speech translation model's BLEU and chrF on the source's dev set."""
    from espnet_ext.attention.decode import AttentionDecodeConfig
    from espnet_ext.attention.network import AsrNetwork
    from espnet_ext.data.archives import read_archive
    from espnet_ext.data.tables import read_table, sample_keys, write_table
    from espnet_ext.search.beam import BeamOptions
    from espnet_ext.st_transfer.bleu import translation_scores

    references = read_table(labels / "dev.references")
    references = {key: references[key] for key in sample_keys(references, _MAX_SCORED_UTTERANCES)}
    features = read_archive(dump / "dev/feats.scp")
    options = BeamOptions(load(AttentionDecodeConfig, config).beam_size)
    found = AsrNetwork.load(network, device).transcribe((features[x] for x in references), options)
    texts = dict(zip(references, found, strict=True))
    write_table(output / "text", texts)
    kind = read_json(labels / "scores.json")["references"]
    write_json(output / "scores.json", translation_scores(references, texts) | {"references": kind})
