"""Choosing k2's wheel. Its makers build one for each torch, CUDA, Python and platform."""

from __future__ import annotations

import re
from urllib.parse import unquote, urljoin

from packaging.tags import sys_tags
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from espnet_ext.errors import InputError

WHEEL_PAGES = "https://k2-fsa.github.io/k2/"


def wheel_page(cuda: str | None) -> str:
    return WHEEL_PAGES + ("cuda.html" if cuda else "cpu.html")


def pick_wheel(page_url: str, html: str, torch_version: str, cuda: str | None) -> str:
    """The address of the newest wheel on the page that this interpreter and torch can load."""
    build = f"{f'cuda{cuda}' if cuda else 'cpu'}.torch{torch_version.split('+')[0]}"
    supported, fitting = set(sys_tags()), []
    for link in re.findall(r"""href=["']([^"'#]+\.whl)""", html):
        try:
            name, version, _, tags = parse_wheel_filename(unquote(link.rsplit("/", 1)[-1]))
        except InvalidWheelFilename:
            continue
        if name == "k2" and version.local == build and tags & supported:
            fitting.append((version, urljoin(page_url, link)))
    if not fitting:
        raise InputError(
            f"{page_url} has no k2 wheel for {build} on this Python and platform. "
            "Build k2 from source, or use the native engine"
        )
    return max(fitting)[1]
