"""TalkBank's CHAT transcripts, through pylangacq."""

import re
from collections import Counter
from pathlib import Path

import pylangacq

from espnet_ext.config import require
from espnet_ext.data.annotations.document import Document, Stretch, Tier
from espnet_ext.files import read_text

# pylangacq gives only the first bullet of a line, and none in the older form %snd:"a"_0_900.
_BULLET = re.compile(r"(\d+)_(\d+)-?\x15")
_UNINTELLIGIBLE = {"xxx", "yyy", "www"}


def read(path: Path) -> Document:
    """Each participant is a tier, such as CHI. Their %pho lines are the tier pho@CHI."""
    content = read_text(path)
    chat = pylangacq.CHAT.from_strs([content], parallel=False, strict=False, mor_tier=None)
    lines = [each for each in chat.utterances() if each.participant]
    require(
        len(lines) == len(re.findall(r"^\s*\*\w+:", content, re.MULTILINE)),
        "some lines do not start as `*CHI:` and a tab",
    )
    require(bool(lines) or "@Begin" in content, "it has no @Begin, and no utterances")
    people = {each.code: each for each in chat.participants()}
    tiers: dict[str, Tier] = {}
    untimed, unintelligible = Counter[str](), Counter[str]()
    for line in lines:
        code, written = line.participant or "", line.tiers or {}
        texts = {f"{name[1:]}@{code}": text for name, text in written.items() if name[0] == "%"}
        words = _spoken_words(line.audible or "")
        bullets = _BULLET.findall(written[code])
        for name, text in {code: " ".join(words), **texts}.items():
            tier = tiers.setdefault(name, _tier(name, code, people.get(code)))
            if _UNINTELLIGIBLE.intersection(text.split()):
                unintelligible[name] += 1
            elif text and not bullets:
                untimed[name] += 1
            elif text:
                start, end = int(bullets[0][0]) / 1000, int(bullets[-1][1]) / 1000
                tier.stretches.append(Stretch(start, end, text))
    for name, count in untimed.items():
        tiers[name].faults.append(f"{count} utterances have no time bullet; link them in CLAN")
    for name, count in unintelligible.items():
        tiers[name].notes.append(f"{count} utterances with xxx, yyy or www are left out")
    media = (chat.headers()[0].media or {}).get("filename")
    return Document(list(tiers.values()), {media: 0.0} if media else {}, has_local_speakers=True)


def _tier(name: str, code: str, person: pylangacq.Participant | None) -> Tier:
    tier = Tier(name, root=code, is_transcript=name == code)
    if person:
        if person.name not in person.role:  # some write `MOT Mother Mother`, and many no name
            tier.participant = f"{person.name}-{code}"
        tier.age, tier.gender = str(person.age.years) if person.age else None, person.sex
    return tier


def _spoken_words(audible: str) -> list[str]:
    """Without events such as &=laughs, terminators, and marks of lengthening or compounds."""
    tokens = (token for token in audible.split() if not token.startswith(("&", "+")))
    words = re.sub(r"[+_]", " ", re.sub(r"[:^]", "", " ".join(tokens))).split()
    return [word for word in words if any(map(str.isalnum, word))]
