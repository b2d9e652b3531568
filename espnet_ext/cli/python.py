import os
import re
import runpy
import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

import espnet_ext

# ESPnet's tools that build no model, and so need not wait for its tasks to be imported.
_WITHOUT_MODELS = re.compile(
    r"-m espnet2\.bin\.(launch|tokenize_text|split_scps|aggregate_.*|pack)$"
)


@click.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@click.argument("arguments", nargs=-1, required=True, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Run `-m MODULE`, `-c CODE` or a script, with our classes registered in ESPnet.

    Give "espnet-ext python" as the --python of a stock recipe.
    """
    first, *rest = arguments
    is_ours = bool(rest) if first in ("-m", "-c") else Path(first).is_file()
    if not is_ours or _WITHOUT_MODELS.match(" ".join(arguments[:2])) or "pyscripts/" in first:
        os.execv(sys.executable, [sys.executable, *arguments])
    with redirect_stdout(sys.stderr):  # recipes read what a command prints
        espnet_ext.register()
    sys.path.insert(0, str(Path.cwd() if first in ("-m", "-c") else Path(first).absolute().parent))
    if first == "-m":
        sys.argv = rest
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    elif first == "-c":
        sys.argv = [first, *rest[1:]]
        exec(rest[0], {"__name__": "__main__"})
    else:
        sys.argv = list(arguments)
        runpy.run_path(first, run_name="__main__")
