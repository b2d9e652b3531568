"""The `espnet-ext` command. Each subcommand is a module with a `command`, imported on demand."""

import gc
import importlib
import sys

import click

from espnet_ext import __version__
from espnet_ext.errors import InputError, unknown_name
from espnet_ext.wait_policy import choose_wait_policy


class LazyGroup(click.Group):
    """Finds the subcommand `a-b` as `command` in the module `a_b` of `package`."""

    def __init__(self, name: str, package: str, summaries: dict[str, str], about: str) -> None:
        super().__init__(name, help=about, context_settings={"help_option_names": ["-h", "--help"]})
        self._package, self._summaries = package, summaries

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self._summaries:
            raise click.UsageError(unknown_name("command", cmd_name, self._summaries))
        return importlib.import_module(f"{self._package}.{cmd_name.replace('-', '_')}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(self._summaries.items()))


_COMMANDS = {
    "new-recipe": "Copy a recipe to a folder of your own.",
    "check-data": "List every fault of a data source.",
    "import-data": "Write a data source as Lhotse manifests and a Kaldi directory.",
    "transcribe": "Turn audio into text with a trained model.",
    "align": "Find the times and confidences of a transcript's words and phones.",
    "score": "Compare hypotheses with references: WER and CER.",
    "export": "Write a fine-tuned model in Hugging Face's format.",
    "python": "Run Python with our classes registered in stock ESPnet.",
    "doctor": "Check versions, devices and engines.",
    "install-k2": "Install the build of k2 that fits the installed torch.",
    "run-recipe": "Plan and run a recipe's steps. A recipe's run.sh calls this.",
    "step": "Run one step of a recipe.",
}


def main() -> None:
    about = "Train and use speech recognisers from little transcribed speech."
    group = click.version_option(__version__)(LazyGroup("espnet-ext", __name__, _COMMANDS, about))
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]  # whatever the locale
    choose_wait_policy()
    gc.set_threshold(50_000)  # importing torch and ESPnet makes a million objects that all stay
    try:
        group.main(prog_name="espnet-ext")
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    finally:
        gc.freeze()  # or they would be walked again on the way out
