"""The tasks that `espnet-ext step train` runs, imported on demand."""

import pkgutil
from typing import Any

TASKS = {
    "asr": "asr:AsrTask",
    "fixmatch": "fixmatch:FixMatchTask",
    "xvector": "xvector:XvectorTask",
    "tts": "tts:TtsTask",
    "mt": "mt:MtTask",
    "st": "st:StTask",
}


def task_named(name: str) -> Any:
    return pkgutil.resolve_name(f"espnet_ext.tasks.{TASKS[name]}")
