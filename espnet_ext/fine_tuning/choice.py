"""What auto1 has decided to train. The recipe reads it, so it needs no slow import."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Candidates:
    """Without a `model`, nothing pretrained is used.

    Attributes:
        needs_lora: the model is too large to be trained whole.
        passes: the most passes of fine-tuning that the time budget allows.
        self_training_passes: likewise, and 0 if there is no self-training.
        pseudo_labels: how many untranscribed utterances self-training needs.
        lfmmi_self_trains: LF-MMI learns from the untranscribed speech, as nothing else does.
    """

    model: str = ""
    needs_lora: bool = False
    passes: float = 0
    self_training_passes: float = 0
    pseudo_labels: int = 0
    has_untrained: bool = False
    has_lfmmi: bool = False
    lfmmi_self_trains: bool = False
