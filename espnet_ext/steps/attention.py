"""The steps of attention recognisers, and those that FixMatch adds."""

from collections.abc import Sequence
from pathlib import Path

from espnet_ext.config import build, load
from espnet_ext.progress import note
from espnet_ext.runner.step_function import Config, EspnetOption, Input, Output, step, version


@step
def tokens(
    config: Config,
    texts: Sequence[Input],
    output: Output,
    *,
    pretrained: tuple[Input, Input] | None = None,
) -> None:
    """Learn the characters or sentencepiece pieces of Kaldi text files and *.nbest files.

    --pretrained names a model and the target's split. A Whisper keeps its own tokens, and then only
    the letters of its CTC branch are learnt.
    """
    from espnet_ext.data.tables import read_table
    from espnet_ext.st_transfer.nbest import read_nbest
    from espnet_ext.text.cleaner import Cleaner
    from espnet_ext.text.tokens import TokenConfig
    from espnet_ext.text.whisper_tokens import WhisperTokenizer, is_whisper

    sentences: list[str] = []
    for path in texts:
        if path.suffix == ".nbest":
            sentences += (label.text for own in read_nbest([path]).values() for label in own)
        else:
            sentences += read_table(path).values()
    if pretrained and is_whisper(pretrained[0]):
        for written in filter(Path.exists, (path.with_name("written") for path in texts)):
            sentences += read_table(written).values()
        WhisperTokenizer.learn(pretrained[0], Cleaner.read(pretrained[1]), sentences).save(output)
    else:
        load(TokenConfig, config).learn(sentences).save(output)


@step
def train(
    task: str, *espnet_options: EspnetOption, config: Sequence[Config], network: Output
) -> None:
    """Train with ESPnet's trainer, which takes all other options, such as --data and --ngpu.

    TASK is asr, fixmatch, xvector, tts, mt or st. The averaged weights go to --network.
    """
    from espnet_ext.tasks.named import task_named

    espnet_task = task_named(task)
    espnet_task.train(espnet_task.parse(config, espnet_options), network)


@version(2)
@step
def decode_attention(
    config: Config,
    network: Input,
    data: Input,
    dump: Input,
    output: Output,
    *,
    split: Input,
    lm: Input | None = None,
    metric: str | None = None,
    language: str = "",
    device: str = "cpu",
) -> None:
    """Tune the search on the dev set, and decode the test sets."""
    from espnet_ext.attention.decode import AttentionDecodeConfig, decode_corpus
    from espnet_ext.attention.network import AsrNetwork
    from espnet_ext.scoring.tuning import metric_for

    recogniser = AsrNetwork.load(network, device)
    if lm:
        recogniser.use_lm(lm)
    settings, tuned_on = load(AttentionDecodeConfig, config), metric_for(split, metric, language)
    decode_corpus(recogniser, data, dump, settings, tuned_on, output)


@step
def pseudo_label(
    network: Input,
    part: Input,
    output: Output,
    *espnet_options: EspnetOption,
    config: Sequence[Config],
    lm: Input | None = None,
    masked: bool = False,
    device: str = "cpu",
) -> None:
    """Transcribe dumped speech, with --masked under FixMatch's narrow masks.

    The search and the masks are those that a training with these configs and options would use.
    """
    import numpy as np
    import torch

    from espnet_ext.attention.decode import transcribe_archive
    from espnet_ext.attention.network import AsrNetwork
    from espnet_ext.data.archives import read_archive
    from espnet_ext.data.tables import write_table
    from espnet_ext.fixmatch.config import FixMatchConfig
    from espnet_ext.tasks.named import task_named

    args = task_named("fixmatch").parse(config, espnet_options)
    settings = build(FixMatchConfig, args.fixmatch_conf, "fixmatch_conf")
    torch.manual_seed(0)
    base = AsrNetwork.load(network, device)
    if lm:
        base.use_lm(lm)
    masks = settings.narrow_masks(base.features.frames_per_second)

    def view(frames: np.ndarray) -> np.ndarray:
        if not (masked and len(frames)):
            return frames
        return masks(torch.tensor(frames)[None], torch.tensor([len(frames)]))[0][0].numpy()

    features = read_archive(part / "feats.scp")
    texts = transcribe_archive(base, features, settings.beam_options(), view)
    write_table(output, texts)
    note(f"{sum(not text for text in texts.values())} of {len(texts)} transcripts are empty")


@step
def label_attention(
    search: Input,
    network: Input,
    part: Input,
    output: Output,
    *,
    most: int,
    lm: Input | None = None,
    device: str = "cpu",
) -> None:
    """Transcribe at most so many dumped utterances, with the search that did best on dev.

    An utterance's perturbed copies get its transcript.
    """
    from espnet_ext.attention.decode import transcribe_archive
    from espnet_ext.attention.network import AsrNetwork
    from espnet_ext.data.archives import read_archive
    from espnet_ext.data.parts import original_id
    from espnet_ext.data.tables import sample_keys, write_table
    from espnet_ext.model_folder import chosen_options
    from espnet_ext.search.beam import BeamOptions

    recogniser, features = AsrNetwork.load(network, device), read_archive(part / "feats.scp")
    if lm:
        recogniser.use_lm(lm)
    # The original itself, unless all that is trained on is perturbed.
    decoded_for = {original_id(key): key for key in sorted(features, reverse=True)}
    keys = [decoded_for[key] for key in sample_keys(decoded_for, most)]
    texts = transcribe_archive(
        recogniser, features, BeamOptions(**chosen_options(search)), keys=keys
    )
    labels = {key: texts.get(decoded_for[original_id(key)]) for key in features}
    write_table(output, {key: text for key, text in labels.items() if text})


@step
def reconstruct(
    tts: Input, part: Input, text: Input, output: Output, *, device: str = "cpu"
) -> None:
    """Reconstruct dumped speech with the TTS, from its pseudo transcripts."""
    from espnet_ext.fixmatch.chain import SpeechChain
    from espnet_ext.fixmatch.reconstruct import reconstruct_part

    reconstruct_part(SpeechChain.load(tts, device), part, text, output)
