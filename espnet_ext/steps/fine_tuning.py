"""The steps that fine-tuning a pretrained model adds."""

from espnet_ext.config import write_yaml
from espnet_ext.runner.step_function import Config, Input, Output, step


@step
def describe_pretrained(
    model: Input, config: Config, cases: Config, output: Output, *, lora: bool = False
) -> None:
    """Write the features.json and train.yaml for fine-tuning MODEL."""
    from espnet_ext.fine_tuning.configs import for_model

    features, settings = for_model(model, config, cases, lora)
    features.write(output)
    write_yaml(output / "train.yaml", settings)


@step
def fit_to_language(
    model: Input,
    config: Config,
    cases: Config,
    output: Output,
    *,
    data: Input,
    split: Input,
    language: str = "",
    most_passes: float | None = None,
    device: str = "cpu",
) -> None:
    """Write the training config for how well Whisper already knows the language of a corpus."""
    from espnet_ext.fine_tuning.configs import for_language
    from espnet_ext.text.cleaner import Cleaner

    cleaner = Cleaner.read(split)
    settings = for_language(model, config, cases, data / "train", cleaner, language, device)
    if most_passes and settings.get("passes"):
        settings["passes"] = min(settings["passes"], most_passes)
    write_yaml(output, settings)


@step
def hub_model(model: Input, output: Output) -> None:
    """Write one of our fine-tuned models in Hugging Face's format, for another recipe to use."""
    from espnet_ext.fine_tuning.hub_export import export_to_hub_format

    export_to_hub_format(model, output)
