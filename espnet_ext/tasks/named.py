"""The tasks that recipes train with, imported on demand."""

import pkgutil
from typing import Any

TASKS = {
    "lfmmi": "lfmmi:LfmmiTask",
    "asr": "asr:AsrTask",
    "fixmatch": "fixmatch:FixMatchTask",
    "xvector": "xvector:XvectorTask",
    "tts": "tts:TtsTask",
    "mt": "mt:MtTask",
    "st": "st:StTask",
}


def task_named(name: str) -> Any:
    return pkgutil.resolve_name(f"espnet_ext.tasks.{TASKS[name]}")
