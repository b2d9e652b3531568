import pytest

from espnet_ext.errors import InputError
from espnet_ext.text.tokens import TokenConfig, Tokenizer

TEXT = ["ﬁn d'été ½", "<b> été", "你好 été"] * 3


@pytest.mark.parametrize("config", [TokenConfig("char"), TokenConfig("bpe", 5000)])
def test_text_comes_back_unchanged_from_a_saved_tokenizer(tmp_path, config):
    config.learn(TEXT).save(tmp_path)
    tokenizer = Tokenizer.load(tmp_path)
    assert [tokenizer.decode(tokenizer.encode(text)) for text in TEXT] == TEXT
    assert tokenizer.encode("z")[-1] == tokenizer.tokens.index("<unk>") == 1
    assert (tokenizer.tokens[0], tokenizer.tokens[-1]) == ("<blank>", "<sos/eos>")


def test_too_few_pieces_are_refused_with_the_smallest_size_that_works():
    with pytest.raises(InputError, match="at least 14"):
        TokenConfig("bpe", 13).learn(TEXT)
    assert len(TokenConfig("bpe", 14).learn(TEXT).tokens) == 16
