"""The wide products against double precision, which also shows that none falls to bfloat16."""

import pytest
import torch

from espnet_ext.nets import products
from espnet_ext.nets.dropout import dropout
from espnet_ext.nets.step_product import StepProduct


@pytest.fixture(autouse=True)
def on_any_processor(monkeypatch):
    is_exact = products.onednn_keeps_float32()
    monkeypatch.setattr(products, "has_wider_kernels", lambda: is_exact)


def test_products_that_round_to_bfloat16_are_noticed(monkeypatch):
    def rounding(left, right):
        return torch.mm(left.bfloat16(), right.bfloat16()).float()

    monkeypatch.setattr(torch.Tensor, "__matmul__", rounding)
    assert not products.onednn_keeps_float32()


def assert_same(function, truth, *inputs):
    results = []
    for each, dtype in ((function, torch.float32), (truth, torch.float64)):
        own = [tensor.to(dtype, copy=True).requires_grad_() for tensor in inputs]
        output = each(*own)
        results.append([output, *torch.autograd.grad(output.sin().sum(), own)])
    torch.testing.assert_close(*results, atol=2e-4, rtol=1e-4, check_dtype=False)
    assert torch.backends.mkldnn.matmul.fp32_precision != "bf16"


@pytest.mark.parametrize("rows", [(1,), (100,), (256,), (333,), (7, 50)])
def test_linear(rows):
    inputs = torch.randn(*rows, 600)[..., ::2], torch.randn(200, 300) / 17, torch.randn(200)
    assert_same(products.linear, torch.nn.functional.linear, *inputs)


def test_steps_through_a_large_matrix():
    def recurrence(step, state):
        for _ in range(3):
            state = step(state).tanh()
        return state

    assert_same(
        lambda state, matrix: recurrence(StepProduct(matrix.T, 3), state),
        lambda state, matrix: recurrence(lambda rows: rows @ matrix.T, state),
        torch.randn(50, 512),
        torch.randn(512, 512) / 22,
    )


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_of_every_column_and_keeps_the_mean(rate):
    output = dropout(torch.ones(40_001, 4), rate)
    assert (output == 0).float().mean(0).tolist() == pytest.approx([rate] * 4, abs=0.01)
    assert output.mean() == pytest.approx(1, abs=0.01)
