"""Our classes in stock ESPnet, on a plain Kaldi directory."""

import re

import pytest
import torch
import yaml
from espnet2.bin.asr_inference import Speech2Text
from espnet2.bin.hugging_face_export_vocabulary import export_vocabulary
from espnet2.tasks.asr import ASRTask

import espnet_ext
from espnet_ext.data.tables import read_table, write_table
from espnet_ext.files import read_json
from espnet_ext.tasks.named import task_named
from tests import toy_work
from tests.commands import ROOT, succeeded
from tests.commands import espnet_ext as command
from tests.hub import write_encoder, write_whisper_of_bytes

EXAMPLES = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/espnet.md").read_text(), re.DOTALL)


@pytest.fixture(scope="module")
def folder(work, tmp_path_factory):
    """What the examples call WORK, and the tables of a stock recipe."""
    folder = tmp_path_factory.mktemp("stock")
    toy_work.train("asr", work, folder / "asr", "--max_epoch=1")
    corpus = [f"--data={work / 'data'}", f"--dump={work / 'dump'}", "--num_iters_per_epoch=1"]
    for name, more in {
        "xvector": [],
        "tts": [f"--xvectors={folder / 'exp/xvector/mine/network'}"],
    }.items():
        args = task_named(name).parse(
            [work / f"{name}.yaml"], [*corpus, *more, f"--output_dir={folder / name}"]
        )
        task_named(name).train(args, folder / "exp" / name / "mine/network")
    (folder / "exp/supervised/mine").mkdir(parents=True)
    (folder / "asr/network").rename(folder / "exp/supervised/mine/model")
    kaldi = work / "kaldi/dev"
    write_table(
        folder / "wav.scp", {k: kaldi / v for k, v in read_table(kaldi / "wav.scp").items()}
    )
    write_table(folder / "text", read_table(kaldi / "text"))
    whisper = write_whisper_of_bytes(folder / "downloads/whisper")
    export_vocabulary(str(folder / "whisper_tokens.txt"), str(whisper), "ERROR", [])
    write_encoder(folder / "downloads/wav2vec2", "wav2vec2")
    (folder / "tokens.txt").write_text("\n".join(read_json(work / "tokens/tokens.json")))
    return folder


def arguments(folder, example, output):
    stored = read_json(folder / "exp/supervised/mine/model/network.json")
    base = {key: value for key, value in stored.items() if key != "stock"}
    base["frontend_conf"] = stored["stock"]["frontend_conf"]
    output.mkdir()
    config = base | yaml.safe_load(example.replace("WORK", str(folder)))
    (output / "mine.yaml").write_text(yaml.safe_dump(config))
    words = f"--config {output}/mine.yaml --output_dir {output} --token_list {folder}/tokens.txt"
    words += " --token_type char --max_epoch 2 --batch_type unsorted --batch_size 5 --num_workers 0"
    words += " --num_att_plot 0 --use_matplotlib false --use_tensorboard false"
    for mode in ("train", "valid"):
        words += f" --{mode}_data_path_and_name_and_type {folder}/wav.scp,speech,sound"
        words += f" --{mode}_data_path_and_name_and_type {folder}/text,text,text"
        words += f" --{mode}_shape_file {folder}/wav.scp"
    if config["decoder"] == "hf_whisper":
        words += f" --token_type hugging_face --bpemodel {folder}/downloads/whisper"
        words += f" --token_list {folder}/whisper_tokens.txt"
    return words.split()


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda text: "-".join(text.split()[:2]))
def test_each_example_trains_and_loads(folder, tmp_path, example):
    espnet_ext.register()
    task, output = ASRTask, tmp_path / "exp"
    task.main(cmd=arguments(folder, example, output))
    model, _ = task.build_model_from_file(output / "config.yaml", output / "2epoch.pth")
    model.load_state_dict(last := torch.load(output / "2epoch.pth"))
    first = torch.load(output / "1epoch.pth")
    assert any(
        not torch.equal(first[name], last[name])
        for name, _ in model.encoder.named_parameters("encoder")
    )
    if "hf_whisper" in example:
        files = output / "config.yaml", output / "2epoch.pth"
        (best,) = Speech2Text(*files, ctc_weight=0.0, beam_size=2, maxlenratio=-4)(torch.rand(8000))
        assert isinstance(best[0], str) and best[3].score.isfinite()
    if "transfer_from" in example:
        source = torch.load(folder / "exp/supervised/mine/model/model.pth")
        assert torch.equal(last["decoder.embed.weight"], source["decoder.embed.weight"])


# As ESPnet starts a process for each GPU. This one imports nothing of ours by itself.
SPAWN = """
import multiprocessing, sys
from espnet2.tasks.asr import ASRTask
args = ASRTask.get_parser().parse_args(sys.argv[1:])
args.distributed = False
worker = multiprocessing.get_context("spawn").Process(target=ASRTask.main_worker, args=(args,))
worker.start()
worker.join()
sys.exit(worker.exitcode)
"""


def test_statistics_a_spawned_worker_and_decoding_through_our_python(folder, tmp_path):
    output = tmp_path / "exp"
    words = arguments(folder, EXAMPLES[1], output)
    succeeded(command("python", "-m", "espnet2.bin.asr_train", *words, "--collect_stats", "true"))
    assert len(read_table(output / "train/speech_shape")) == 5
    succeeded(command("python", "-c", SPAWN, *words))
    model = [
        "--asr_train_config",
        output / "config.yaml",
        "--asr_model_file",
        output / "2epoch.pth",
    ]
    speech = ["--data_path_and_name_and_type", f"{folder}/wav.scp,speech,sound", "--beam_size", 2]
    succeeded(
        command(
            "python", "-m", "espnet2.bin.asr_inference", *model, *speech, "--output_dir", tmp_path
        )
    )
    assert len(read_table(tmp_path / "1best_recog/text")) == 5
    assert succeeded(command("python", "-V")).startswith("Python 3")
