"""Choosing and fetching the files of a Hugging Face model: one set of weights, and no code."""

import re
from collections.abc import Callable
from pathlib import Path

from espnet_ext.config import require
from espnet_ext.errors import InputError, unknown_name
from espnet_ext.files import read_json
from espnet_ext.progress import with_progress

# In the order in which transformers looks for them. An index lists the shards of the weights.
_WEIGHTS = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)
_SMALL_SUFFIXES = (".json", ".model", ".spm", ".txt")
_ADAPTER = re.compile(r"adapter\.(?P<language>[^/]+)\.(safetensors|bin)")


def fetch_model(name: str, destination: Path, language: str | None = None) -> None:
    """The weights, config and tokenizer. If the model has adapters, also that of `language`."""
    import huggingface_hub

    def fetch(file: str) -> Path:
        return Path(huggingface_hub.hf_hub_download(name, file, local_dir=destination))

    try:
        destination.mkdir(parents=True, exist_ok=True)
        # Sub-folders hold other formats, and MMS's thousand vocabularies.
        files = [file for file in huggingface_hub.list_repo_files(name) if "/" not in file]
        wanted = [x for x in files if x.endswith(_SMALL_SUFFIXES) and ".index." not in x]
        if language and any(map(_ADAPTER.fullmatch, files)):
            wanted.append(adapter_file(files, language))
        usual_name, weights = _choose_weights(files, fetch)
        for other in _WEIGHTS[: _WEIGHTS.index(usual_name)]:
            require(
                not (destination / other).exists(),
                f"{destination / other} would pass for its weights; remove that file",
            )
        for file in with_progress([*wanted, *weights], len(wanted) + len(weights)):
            fetch(file)
        (destination / weights[0]).replace(destination / usual_name)
    except Exception as error:  # the hub's errors and its HTTP client's share no class
        cause = " ".join(str(error).split())[:300]
        raise InputError(
            f"cannot download the model {name}: {cause}. A folder that holds it will do too"
        ) from None


def adapter_file(files: list[str], language: str) -> str:
    """Which of a model's files holds MMS's adapter for `language`."""
    for file in (f"adapter.{language}.safetensors", f"adapter.{language}.bin"):
        if file in files:
            return file
    known = {found["language"] for found in map(_ADAPTER.fullmatch, files) if found}
    require(bool(known), f"the file adapter.{language}.safetensors is missing")
    raise InputError(unknown_name("adapter language", language, known))


def _choose_weights(files: list[str], fetch: Callable[[str], Path]) -> tuple[str, list[str]]:
    """The name under which transformers looks for the first file, and the files of one set."""
    candidates = [(name, name) for name in _WEIGHTS if name in files]
    for name in _WEIGHTS:  # variants, such as model.fp16.safetensors, are the last resort
        stem, _, suffix = name.rpartition(".")
        variant = re.compile(rf"{re.escape(stem)}\.\w+\.{suffix}")
        candidates += [(name, file) for file in sorted(files) if variant.fullmatch(file)]
    for usual_name, file in candidates:
        if not file.endswith(".json"):
            return usual_name, [file]
        index = fetch(file)
        shards = sorted(set(read_json(index)["weight_map"].values()))
        if set(shards) <= set(files):
            return usual_name, [file, *shards]
        index.unlink()  # its shards are gone, and transformers would still prefer it
    raise InputError("it has no weights for torch")
