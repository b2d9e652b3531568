"""The stages before training, for every method, in this process and on a few toy utterances."""

import yaml

from espnet_ext.cli.step import command as steps
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.tasks.named import task_named
from tests.recipe import test_end_to_end as lfmmi
from tests.recipe import test_fixmatch as fixmatch
from tests.speech import write_kaldi_dir

METHODS = ("lfmmi", "fixmatch", "st")


def step(*words):
    steps.commands[words[0]].main(list(map(str, words[1:])), standalone_mode=False)


def lay_out(work):
    write_kaldi_dir(work / "kaldi/train", 33, 6)
    write_kaldi_dir(work / "kaldi/dev", 5, 2, seed=1)
    configs = {f"lfmmi.{kind}": text for kind, text in lfmmi.CONFIGS.items()} | fixmatch.CONFIGS
    for kind, text in (configs | {"tokens": "{}"}).items():
        (work / f"{kind}.yaml").write_text(text)
    step("import-source", work / "kaldi", work / "manifests")
    withheld = ["--withheld", work / "withheld", "--labelled-share", 0.7]
    step("split", work / "manifests", work / "split", "--keep-unlabelled")
    step("prepare", work / "split", work / "data", *withheld)
    step("features", work / "lfmmi.features.yaml", work / "data", work / "fbank")
    step(
        "lang",
        work / "lfmmi.lang.yaml",
        work / "data",
        work / "fbank",
        work / "split",
        work / "lang",
    )
    step("features", work / "features.yaml", work / "data", work / "dump", "--default-kind=log_mel")
    step("tokens", work / "tokens.yaml", work / "data/train/text", work / "tokens")
    corpus = {
        "name": "toy",
        "weight": 1.0,
        "dump": str(work / "fbank"),
        "lang": str(work / "lang"),
    }
    (work / "corpora.yaml").write_text(yaml.safe_dump({"corpora": [corpus]}))
    (work / "labels").mkdir()
    for part in ("train", "dev"):
        texts = read_table(work / "data" / part / "text")
        lines = (f"{key} -1 {text[::order]}\n" for key, text in texts.items() for order in (1, -1))
        (work / f"labels/{part}.nbest").write_text("".join(lines))
    write_table(work / "prefixes", read_table(work / "withheld"))


def command_line(method, work, output):
    """What follows the task's name in `espnet-ext step train`, without --network."""
    shared = {"output_dir": output, "use_tensorboard": False, "keep_nbest_models": 2}
    if method == "lfmmi":
        configs, options = ["lfmmi.train", "corpora"], {"batch_size": 7}
    else:
        options = {name: work / name for name in ("data", "dump", "tokens")}
        options |= {"num_iters_per_epoch": 3, "batch_bins": 400}
        configs = ["train"]
        if method == "fixmatch":
            configs.append("fixmatch")
            options |= {"prefixes": work / "prefixes", "fixmatch_conf": "threshold=0.1"}
        elif method == "st":
            options["labels"] = work / "labels"
    flags = [f"--{name}={value}" for name, value in (shared | options).items()]
    return [work / f"{name}.yaml" for name in configs], flags


def train(method, work, folder, *options):
    configs, flags = command_line(method, work, folder / "train")
    task = task_named(method)
    task.train(task.parse(configs, [*flags, *options]), folder / "network")


def weights_of(folder):
    return next(
        file for file in (folder / "network").iterdir() if file.suffix != ".json"
    ).read_bytes()
