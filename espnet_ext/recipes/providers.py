"""The corpora that come with the project, as local/<provider>.sh describes each."""

import subprocess
from dataclasses import dataclass
from functools import cache

from espnet_ext.runner.locations import ROOT

# Bash reads the file, as it may compute a value from the corpus's name, its $1.
_PRINT_VARIABLES = """. "$0" && printf '%s\\n' "${variants[*]}" "$can_download" "$has_lexicon" \
"$needs_cmudict" "$spoken" "${translated_into[*]}" "$terms" """


@dataclass(frozen=True)
class Provider:
    """espnet_ext/corpora/<name>.py prepares its `corpora`.

    Attributes:
        language: the corpus's, where its name does not end in it.
        translated_into: the languages in which it has human translations.
        terms: where to get it, for a user who has not given it.
    """

    name: str
    corpora: list[str]
    can_download: bool
    has_lexicon: bool
    needs_cmudict: bool
    language: str
    translated_into: list[str]
    terms: str


@cache
def provider_of(corpus: str) -> Provider | None:
    """A corpus is named <provider> or <provider>_<variant>. The variant is not checked here."""
    for name in (corpus, corpus.rpartition("_")[0]):
        if (file := ROOT / "local" / f"{name}.sh").is_file():
            command = ["bash", "-c", _PRINT_VARIABLES, str(file), corpus]
            lines = subprocess.check_output(command, encoding="utf-8").splitlines()
            corpora, can_download, has_lexicon, needs_cmudict, language, translated, terms = lines
            return Provider(
                name,
                corpora.split(),
                can_download == "true",
                has_lexicon == "true",
                needs_cmudict == "true",
                language,
                translated.split(),
                terms,
            )
    return None
