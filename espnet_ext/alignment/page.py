"""A reading check as one web page, which holds its own audio and needs no network."""

import base64
import io
from collections.abc import Iterable

import jinja2
import numpy as np
import soundfile

from espnet_ext.alignment.descriptions import counts_of
from espnet_ext.alignment.results import Reading

PAGE_RATE = 16000


def reading_page(title: str, reading: Reading, blocks: Iterable[np.ndarray]) -> str:
    """`blocks` are the recording's (N,) samples at PAGE_RATE."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("espnet_ext.alignment", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html.j2").render(
        title=title,
        reading=reading,
        counts=counts_of(reading),
        audio=base64.b64encode(_as_mp3(blocks)).decode(),
    )


def _as_mp3(blocks: Iterable[np.ndarray]) -> bytes:
    """At a constant bit rate, as a browser cannot otherwise find a time exactly."""
    file = io.BytesIO()
    settings = {"format": "MP3", "bitrate_mode": "CONSTANT", "compression_level": 0.8}
    with soundfile.SoundFile(file, "w", PAGE_RATE, 1, **settings) as sound:
        for block in blocks:
            sound.write(block.clip(-1, 1))
    return file.getvalue()
