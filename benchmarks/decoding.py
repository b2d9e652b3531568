"""Graph decoding on one CPU thread, against Kaldi and k2 with the same graph and beam.

The small graph is the model's own. The large one also has made-up words and sentences.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import kaldifst
import numpy as np

from benchmarks.comparison import Comparison, Row, attempt
from benchmarks.kaldi_model import Nnet3, with_transition_ids, write_transition_model
from benchmarks.measure import measure
from benchmarks.peers import kaldi, trained_system, with_k2
from espnet_ext.data.archives import read_archive, write_archive
from espnet_ext.data.tables import read_transcripts, sample_keys
from espnet_ext.files import read_json, write_lines
from espnet_ext.lfmmi.decoding_graph import write_decoding_graph
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.lfmmi.search import SearchOptions, WordDecoder
from espnet_ext.lfmmi.units import Units
from espnet_ext.scoring.error_rates import count_errors, error_rate
from espnet_ext.text.kneser_ney import kneser_ney_arpa
from espnet_ext.text.lexicon import Lexicon

_BEAM, _MAX_UTTERANCES, _K2_UTTERANCES = 12.0, 200, 20
_MADE_UP_WORDS, _MADE_UP_SENTENCES = 10_000, 10_000


def compare() -> Iterator[Row]:
    system = trained_system()
    with tempfile.TemporaryDirectory() as folder:
        test = _TestSet(system, Path(folder))
        yield attempt("decoding/small", test.against_kaldi, system / "model")
        yield attempt("search/small", test.against_k2, system / "model")
        _write_large_graph(system, Path(folder, "large"))
        yield attempt("decoding/large", test.against_kaldi, Path(folder, "large"))
        yield attempt("search/large", test.against_k2, Path(folder, "large"))


def _write_large_graph(system: Path, output: Path) -> None:
    """A made-up word is said as the first half of one real word and the second of another."""
    own = system / "model/lexicon.txt"
    lexicon, random = Lexicon.read(own) if own.exists() else Lexicon(), np.random.default_rng(0)
    text = system.parents[2] / "data" / system.name / "train/text"
    sentences = list(read_transcripts(text).values())
    entries = {word: lexicon.pronounce(word) for words in sentences for word in words}
    sounds = [each[0] for each in entries.values() if each and len(each[0]) > 3]
    for number, pair in enumerate(random.integers(len(sounds), size=(_MADE_UP_WORDS, 2))):
        first, second = (sounds[index] for index in pair)
        entries[f"made{number}"] = [first[: len(first) // 2] + second[len(second) // 2 :]]
    sentences += random.choice(list(entries), (_MADE_UP_SENTENCES, 4)).tolist()
    write_lines(output / "lm.arpa", kneser_ney_arpa(sentences, 2))
    units = Units.read(system / "model/units.json")
    write_decoding_graph(units, Lexicon(entries), output / "lm.arpa", output)


class _TestSet:
    def __init__(self, system: Path, scratch: Path) -> None:
        work, self._corpus, self._scratch = system.parents[2], system.name, scratch
        part = max((work / "data" / self._corpus).glob("test*")).name
        transcripts = read_transcripts(work / "data" / self._corpus / part / "text")
        self._references = {k: transcripts[k] for k in sample_keys(transcripts, _MAX_UTTERANCES)}
        features = read_archive(work / "dump" / self._corpus / part / "feats.scp")
        write_archive(scratch / "test.scp", ((key, features[key]) for key in self._references))
        weight = read_json(system / "model/model.json")["search"]["lm_weight"]
        self._options = SearchOptions(weight, beam=_BEAM)
        self._network = AcousticNetwork.load(system / "network")

    def against_kaldi(self, name: str, graph: Path) -> Comparison:
        """From dumped features to words."""
        scratch, options, decoder = self._scratch, self._options, WordDecoder(graph)
        write_transition_model(self._network.layout["num_pdfs"][self._corpus], scratch / "trans")
        Nnet3(self._network, self._corpus, for_training=False).write(scratch / "nnet.txt")
        kaldi("nnet3-am-init", scratch / "trans", scratch / "nnet.txt", scratch / "final.mdl")
        text = _graph_text(graph)
        kaldifst.compile(with_transition_ids(text)).write(f"{scratch}/HCLG.fst")
        decoder(next(self._scores()), options)  # loads the kernels
        ours = measure(lambda: [decoder(each, options) for each in self._scores()])
        peer = kaldi(
            *("nnet3-latgen-faster", "--frame-subsampling-factor=3", "--frames-per-chunk=150"),
            # The cheapest lattices, as we make none.
            *("--lattice-beam=0.1", "--determinize-lattice=false", "--allow-partial=true"),
            *(f"--beam={_BEAM}", f"--max-active={options.max_active}", "--min-active=20"),
            *(f"--acoustic-scale={1 / options.lm_weight}", scratch / "final.mdl"),
            *(scratch / "HCLG.fst", f"scp:{scratch}/test.scp", "ark:/dev/null"),
            f"ark,t:{scratch}/words",
        )
        labels = read_transcripts(scratch / "words")
        theirs = [[decoder.words[int(n)] for n in labels.get(key, [])] for key in self._references]
        remark = f"{self._equal_wers(ours.result, theirs)}; {text.count(chr(10))} arcs"
        return Comparison(name, "Kaldi", ours, peer, remark)

    def against_k2(self, name: str, graph: Path) -> Comparison:
        """From scores to words, as k2 has no network."""
        options, decoder = self._options, WordDecoder(graph)
        scores = list(self._scores())[:_K2_UTTERANCES]
        ours = measure(lambda: list(map(partial(decoder, options=options), scores)))
        scaled = [(each / options.lm_weight).tolist() for each in scores]
        peer = with_k2("search", _graph_text(graph), scaled, _BEAM, options.max_active)
        theirs = [[decoder.words[label] for label in labels] for labels in peer.result]
        remark = self._equal_wers(ours.result, theirs)
        return Comparison(name, "k2", ours, peer, remark)

    def _scores(self) -> Iterator[np.ndarray]:
        features = read_archive(self._scratch / "test.scp")
        return self._network.scores(((each, None) for each in features.values()), self._corpus)

    def _equal_wers(self, *hypotheses: list[list[str]]) -> str:
        references = list(self._references.values())[: len(hypotheses[0])]
        ours, theirs = (error_rate(count_errors(references, each)) or 0.0 for each in hypotheses)
        remark = f"WER {ours:.1f}% against {theirs:.1f}%"
        assert ours <= theirs + 1, remark
        return remark


def _graph_text(folder: Path) -> str:
    return kaldifst.StdVectorFst.read(str(folder / "HCLG.fst")).to_str()
