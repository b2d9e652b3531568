"""On tiny models with random weights, in the published layouts."""

import json

import pytest
import torch
import transformers

from espnet_ext.errors import InputError
from espnet_ext.st_transfer.pretrained_mt import PretrainedMt
from espnet_ext.text.tokens import TokenConfig
from tests.speech import WORDS

SENTENCES = ["ab", "dio ki oda bak", "kad do"]


def t5(folder):
    pieces = ["<pad>", "</s>", "<unk>", "▁", *"abdiko"]
    transformers.T5Tokenizer(vocab=[(x, -1.0) for x in pieces], extra_ids=0).save_pretrained(folder)
    sizes = {
        "vocab_size": len(pieces),
        "d_model": 8,
        "d_kv": 4,
        "d_ff": 8,
        "num_layers": 1,
        "num_heads": 2,
    }
    tasks = {"translation_en_to_fr": {"prefix": "ok "}}
    config = transformers.T5Config(**sizes, decoder_start_token_id=0, task_specific_params=tasks)
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder)


def m2m(folder):
    tokenizer = TokenConfig("bpe", 12).learn(WORDS)
    tokenizer.save(folder / "parts")
    vocabulary = ["<s>", "<pad>", "</s>", *tokenizer.tokens[1:-1]]
    (folder / "parts/vocab.json").write_text(json.dumps({x: n for n, x in enumerate(vocabulary)}))
    files = (str(folder / "parts" / name) for name in ("vocab.json", "bpe.model"))
    transformers.M2M100Tokenizer(*files).save_pretrained(folder)
    sizes = {
        f"{side}_{key}": 2
        for side in ("encoder", "decoder")
        for key in ("layers", "attention_heads", "ffn_dim")
    }
    config = transformers.M2M100Config(vocab_size=len(vocabulary) + 100, d_model=8, **sizes)
    transformers.M2M100ForConditionalGeneration(config).save_pretrained(folder)


@pytest.mark.parametrize(
    ("build", "message"),
    [(t5, "translates only translation_en_to_fr"), (m2m, "unknown --language")],
)
def test_the_model_is_told_its_languages_and_labels_keep_their_order(tmp_path, build, message):
    build(tmp_path)
    translator = PretrainedMt(tmp_path, ("en", "fr"), None)
    found = translator(SENTENCES, 3)
    assert all(len(own) == 3 and own == sorted(own, key=lambda x: -x.score) for own in found)
    for sentence, own in zip(SENTENCES, found):
        (alone,) = translator([sentence], 3)
        assert [x.text for x in alone] == [x.text for x in own]
        torch.testing.assert_close(
            [x.score for x in alone], [x.score for x in own], atol=1e-4, rtol=0
        )
    model, tokenizer = translator._model, translator._tokenizer
    inputs = tokenizer(["ok " * (build is t5) + SENTENCES[1]], return_tensors="pt")
    forced = {"forced_bos_token_id": tokenizer.get_lang_id("fr")} if build is m2m else {}
    stock = model.generate(
        **inputs, **forced, max_new_tokens=2 * inputs.input_ids.shape[1] + 10 + len(forced)
    )
    greedy = tokenizer.decode(stock[0, 1 + len(forced) :], skip_special_tokens=True)
    assert translator(SENTENCES, 1)[1][0].text == greedy
    other = PretrainedMt(tmp_path, ("en", "de"), "bad ")(SENTENCES, 3)
    assert other != found
    with pytest.raises(InputError, match=message):
        PretrainedMt(tmp_path, ("en", "xx"), None)


@pytest.mark.filterwarnings("error::FutureWarning")
@pytest.mark.parametrize("build", [t5, m2m])
def test_the_cache_goes_by_its_current_name_and_cannot_be_ignored(tmp_path, build):
    build(tmp_path)
    translator = PretrainedMt(tmp_path, ("en", "fr"), None)
    translator(SENTENCES, 2)
    translator._model.register_forward_pre_hook(
        lambda _, positional, named: (positional, named | {"cache": None}), with_kwargs=True
    )
    with pytest.raises(InputError, match="ignores its cache"):
        translator(SENTENCES, 2)
