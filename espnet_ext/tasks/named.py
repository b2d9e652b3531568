"""The tasks that recipes train with, imported on demand."""

from typing import Any

from espnet_ext.tasks.offline import import_offline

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
    module, _, task = TASKS[name].partition(":")
    return getattr(import_offline(f"espnet_ext.tasks.{module}"), task)
