"""Against a mock of the hub, with the layouts of published models."""

import json

import huggingface_hub
import pytest

from espnet_ext.corpora.hub_download import fetch_model
from espnet_ext.errors import InputError

SMALL = ["config.json", "merges.txt"]
OTHER = ["README.md", "modeling.py", "flax_model.msgpack", "onnx/config.json", "vocabs/fra.txt"]
SHARDS = "model-00001-of-00002.safetensors model-00002-of-00002.safetensors"
BIN_SHARDS = "pytorch_model-00001-of-00002.bin pytorch_model-00002-of-00002.bin"
FP32_SHARDS = "model.fp32-00001-of-00002.safetensors model.fp32-00002-of-00002.safetensors"
INDEX, BIN_INDEX = "model.safetensors.index.json", "pytorch_model.bin.index.json"
FP32_INDEX = "model.safetensors.index.fp32.json"
INDEXES = {INDEX: SHARDS, BIN_INDEX: BIN_SHARDS, FP32_INDEX: FP32_SHARDS}
MMS = "model.safetensors adapter.eng.safetensors adapter.fra.bin adapter.fra.safetensors"


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    def download(repo_id, filename, *, local_dir):
        index = {"weight_map": dict(enumerate(INDEXES.get(filename, "").split()))}
        (local_dir / filename).write_text(json.dumps(index))
        return str(local_dir / filename)

    def fetched(files, language=None):
        listed = [*SMALL, *OTHER, *files.split()]
        monkeypatch.setattr(huggingface_hub, "list_repo_files", lambda repo_id: listed)
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
        fetch_model("some/model", tmp_path, language)
        return {file.name for file in tmp_path.iterdir()}

    return fetched


@pytest.mark.parametrize(
    ("files", "language", "wanted"),
    [
        (
            f"{FP32_SHARDS} {FP32_INDEX} model.safetensors pytorch_model.bin",
            None,
            "model.safetensors",
        ),
        (f"{SHARDS} {INDEX} {BIN_SHARDS} {BIN_INDEX}", None, f"{SHARDS} {INDEX}"),
        (f"{BIN_SHARDS} {BIN_INDEX}", None, f"{BIN_SHARDS} {BIN_INDEX}"),
        (f"{INDEX} pytorch_model.bin", None, "pytorch_model.bin"),
        ("pytorch_model.bin model.fp16.safetensors training_args.bin", "fra", "pytorch_model.bin"),
        ("model.fp16.safetensors model.fp32.safetensors", None, "model.safetensors"),
        (f"{FP32_SHARDS} {FP32_INDEX}", None, f"{FP32_SHARDS} {INDEX}"),
        (MMS, None, "model.safetensors"),
        (MMS, "fra", "model.safetensors adapter.fra.safetensors"),
    ],
)
def test_one_set_of_weights(fetch, files, language, wanted):
    assert fetch(files, language) == {*SMALL, *wanted.split()}


def test_faults_are_named_before_any_weights_are_fetched(fetch, tmp_path):
    with pytest.raises(InputError, match="no weights for torch"):
        fetch("tf_model.h5")
    with pytest.raises(InputError, match="did you mean 'fra'"):
        fetch(MMS, "fr")
    assert not any(tmp_path.iterdir())
    (tmp_path / "model.safetensors").write_text("of another model")
    with pytest.raises(InputError, match="would pass for its weights"):
        fetch("pytorch_model.bin")
    assert (tmp_path / "model.safetensors").exists()
