"""A toy language in which each letter is a chord, so that a tiny model learns it in seconds."""

import numpy as np
import soundfile

RATE = 8000
CHORDS = {
    "a": (300, 1100),
    "b": (500, 2300),
    "d": (800, 1500),
    "i": (350, 2900),
    "k": (1300, 3300),
    "o": (650, 1900),
}
WORDS = ["ab", "bak", "dio", "ki", "oda", "ibo", "kad", "do"]


def say(words, random, voice=1.0):
    """Return the samples, and each word's (start, end) in seconds."""
    pieces, times = [np.zeros(int(0.15 * RATE))], []
    for word in words:
        start = sum(map(len, pieces)) / RATE
        for letter in word:
            time = np.arange(int(random.uniform(0.09, 0.15) * RATE)) / RATE
            pieces.append(sum(0.2 * np.sin(2 * np.pi * voice * f * time) for f in CHORDS[letter]))
        times.append((start, sum(map(len, pieces)) / RATE))
        pieces.append(np.zeros(int(random.choice([0, 0.2]) * RATE)))
    samples = np.concatenate([*pieces, pieces[0]])
    return (samples + 0.003 * random.standard_normal(len(samples))).astype(np.float32), times


def write_audio(path, words=("ab",), seed=0, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, say(words, np.random.default_rng(seed))[0], RATE, **options)
    return path


def write_kaldi_dir(directory, utterances=20, speakers=5, seed=0):
    random = np.random.default_rng(seed)
    (directory / "wav").mkdir(parents=True)
    tables = {"wav.scp": [], "text": [], "utt2spk": []}
    for index in range(utterances):
        speaker, key = index % speakers, f"u{seed}-{index:03}"
        words = random.choice(WORDS, random.integers(2, 5))
        samples, _ = say(words, random, 0.97 + 0.06 * speaker / speakers)
        soundfile.write(directory / "wav" / f"{key}.wav", samples, RATE)
        tables["wav.scp"].append(f"{key} wav/{key}.wav")
        tables["text"].append(f"{key} {' '.join(words)}")
        tables["utt2spk"].append(f"{key} s{seed}-{speaker}")
    tables["spk2age"] = [f"s{seed}-{speaker} {6 + speaker % 2}" for speaker in range(speakers)]
    for name, lines in tables.items():
        (directory / name).write_text("\n".join(lines) + "\n")
    return directory
