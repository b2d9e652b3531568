"""Whisper fine-tuned the usual way, in bfloat16 where ours is."""

from pathlib import Path
from typing import Any

import click
import torch
import transformers
from torch.nn.utils.rnn import pad_sequence

from espnet_ext.data.manifests import cut_audio, read_cuts
from espnet_ext.features.hub_models import SAMPLE_RATE, read_whisper
from espnet_ext.features.precision import fastest_dtype

_IGNORED_LABEL = -100


@click.command()
@click.argument("model", type=Path)
@click.argument("train", type=Path)
@click.argument("output", type=Path)
@click.argument("language")
@click.argument("passes", type=float)
@click.argument("batch_size", type=int)
@click.argument("rate", type=float)
def main(
    model: Path,
    train: Path,
    output: Path,
    language: str,
    passes: float,
    batch_size: int,
    rate: float,
) -> None:
    whisper, processor = read_whisper(model, torch.float32)
    processor.tokenizer.set_prefix_tokens(language, "transcribe", predict_timestamps=False)
    examples = []
    for cut in read_cuts(train / "cuts.jsonl.gz"):
        samples = cut_audio(cut, SAMPLE_RATE)
        mels = processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features[0]
        labels = processor.tokenizer(f" {cut.supervisions[0].text}").input_ids[1:]
        examples.append({"input_features": mels, "labels": torch.tensor(labels)})
    settings = transformers.Seq2SeqTrainingArguments(
        str(output),
        per_device_train_batch_size=batch_size,
        num_train_epochs=passes,
        learning_rate=rate,
        warmup_steps=0.1,
        bf16=fastest_dtype("cpu") == torch.bfloat16,
        use_cpu=True,
        save_strategy="no",
        report_to="none",
    )
    trainer = transformers.Seq2SeqTrainer(whisper, settings, _collate, examples)
    trainer.train()
    trainer.save_model()
    processor.save_pretrained(output)


def _collate(examples: list[Any]) -> dict[str, torch.Tensor]:
    labels = pad_sequence([each["labels"] for each in examples], True, _IGNORED_LABEL)
    return {
        "input_features": torch.stack([x["input_features"] for x in examples]),
        "labels": labels,
    }


if __name__ == "__main__":
    main()
