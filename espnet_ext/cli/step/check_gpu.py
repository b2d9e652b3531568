import click

from espnet_ext.gpu_check import require_usable_gpu


@click.command()
def command() -> None:
    require_usable_gpu()
