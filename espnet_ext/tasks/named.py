"""The tasks that `espnet-ext step train` runs, imported on demand."""

import pkgutil
from typing import Any

TASKS = {"asr": "fixmatch:FixMatchTask", "xvector": "xvector:XvectorTask", "tts": "tts:TtsTask"}


def task_named(name: str) -> Any:
    return pkgutil.resolve_name(f"espnet_ext.tasks.{TASKS[name]}")
