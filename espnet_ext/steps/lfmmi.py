"""The steps of LF-MMI: graphs, training and decoding."""

from collections.abc import Sequence

from espnet_ext.config import load
from espnet_ext.runner.step_function import Config, EspnetOption, Input, Output, step, version


@step
def lang(
    config: Config,
    data: Input,
    dump: Input,
    split: Input,
    output: Output,
    *,
    lexicon: Input | None = None,
    pseudo_labels: Input | None = None,
    units: Input | None = None,
) -> None:
    """Build the units, unless they are given, the denominator graph and the numerator graphs."""
    from espnet_ext.lfmmi.lang import LangConfig, write_lang
    from espnet_ext.text.cleaner import Cleaner

    settings = load(LangConfig, config)
    write_lang(data, dump, lexicon, Cleaner.read(split), settings, output, pseudo_labels, units)


@step
def pooled_units(units: Sequence[Input], output: Output) -> None:
    """Write the first corpus's units, and one more for each phone that only the others have."""
    from espnet_ext.lfmmi.units import Units

    first, *others = map(Units.read, units)
    first.with_phones(name for each in others for name in each.names).write(output)


@step
def graph(
    units: Input, arpa: Input, split: Input, output: Output, *, lexicon: Input | None = None
) -> None:
    """Build the decoding graph."""
    from espnet_ext.lfmmi.decoding_graph import write_decoding_graph
    from espnet_ext.lfmmi.units import Units
    from espnet_ext.text.cleaner import Cleaner
    from espnet_ext.text.lexicon import Lexicon

    words = Lexicon.read(lexicon) if lexicon else Lexicon()
    write_decoding_graph(Units.read(units), words, arpa, output)
    Cleaner.read(split).write(output)


@step
def train_lfmmi(
    *espnet_options: EspnetOption,
    config: Sequence[Config],
    corpus: Sequence[tuple[str, float, Input, Input]] = (),
    ivectors: Sequence[Input] = (),
    network: Output,
) -> None:
    """Train an acoustic network with ESPnet's trainer, which takes all other options.

    A corpus is NAME WEIGHT DUMP LANG. Give --ivectors once for each corpus, or not at all.
    """
    from espnet_ext.tasks.named import task_named

    task = task_named("lfmmi")
    args = task.parse(config, espnet_options)
    args.corpora = list(args.corpora)  # the config can list some too
    for index, (name, weight, dump, lang_folder) in enumerate(corpus):
        folders = {"dump": str(dump), "lang": str(lang_folder)}
        if ivectors:
            folders["ivectors"] = str(ivectors[index])
        args.corpora.append({"name": name, "weight": weight, **folders})
    task.train(args, network)


@version(2)
@step
def decode(
    config: Config,
    output: Output,
    *,
    corpus: str,
    network: Input,
    graph: Input,
    data: Input,
    dump: Input,
    split: Input,
    ivectors: Input | None = None,
    rescorer: Input | None = None,
    engine: str = "native",
    metric: str | None = None,
    language: str = "",
    device: str = "cpu",
) -> None:
    """Tune the search on the dev set, and decode the test sets."""
    from espnet_ext.features.registry import read_features
    from espnet_ext.lfmmi.decode import CorpusScorer, DecodeConfig, decode_corpus
    from espnet_ext.lfmmi.frame_rate import frame_seconds
    from espnet_ext.lfmmi.network import AcousticNetwork
    from espnet_ext.lfmmi.rescoring import ChainDecoder
    from espnet_ext.lfmmi.search import WordDecoder
    from espnet_ext.lfmmi.word_cues import ChainCues
    from espnet_ext.lfmmi.word_times import WordTimer
    from espnet_ext.scoring.tuning import metric_for

    scorer = CorpusScorer(AcousticNetwork.load(network).to(device), corpus, dump, ivectors)
    decoder = ChainDecoder(WordDecoder(graph, engine), rescorer, device)
    tuned_on = metric_for(split, metric, language)
    cues = ChainCues(WordTimer(graph, frame_seconds(read_features(dump))), decoder.decoder)
    decode_corpus(scorer, decoder, cues, data, load(DecodeConfig, config), tuned_on, output)


@version(2)
@step
def label_lfmmi(
    search: Input,
    output: Output,
    *,
    corpus: str,
    network: Input,
    graph: Input,
    dump: Input,
    share: float,
    ivectors: Input | None = None,
    rescorer: Input | None = None,
    device: str = "cpu",
) -> None:
    """Transcribe the unlabelled speech, and keep the most confident share of the transcripts."""
    from espnet_ext.lfmmi.decode import CorpusScorer
    from espnet_ext.lfmmi.network import AcousticNetwork
    from espnet_ext.lfmmi.pseudo_labels import write_pseudo_labels
    from espnet_ext.lfmmi.rescoring import ChainDecoder
    from espnet_ext.lfmmi.search import SearchOptions, WordDecoder
    from espnet_ext.model_folder import chosen_options

    scorer = CorpusScorer(AcousticNetwork.load(network).to(device), corpus, dump, ivectors)
    decoder = ChainDecoder(WordDecoder(graph), rescorer, device)
    options = SearchOptions(**chosen_options(search))
    write_pseudo_labels(scorer, decoder, graph, options, share, output)
