import pytest
import torch

from espnet_ext.nets.relu_norm import ReluNorm


@pytest.mark.parametrize(("groups", "extras"), [(1, True), (1, False), (5, False)])
def test_the_cpu_kernel_equals_torch_in_double_precision(groups, extras):
    frames = torch.randn(300, groups * 11) + torch.linspace(-2, 30, groups * 11)
    bypass, gradient = torch.randn(2, *frames.shape)
    gains, owner = torch.rand(4, frames.shape[1]), torch.randint(4, (300,))
    results = []
    for dtype in (torch.float32, torch.float64):
        norm = ReluNorm(11).to(dtype)
        inputs = [
            each.to(dtype).clone().requires_grad_() for each in (frames, bypass)[: 1 + extras]
        ]
        output = norm(*inputs, *((gains.to(dtype), owner) if extras else ()))
        assert ("Fused" in output.grad_fn.name()) == (dtype == torch.float32)
        gradients = torch.autograd.grad(output, inputs, gradient.to(dtype))
        results.append([output, *gradients, *norm.buffers()])
    torch.testing.assert_close(*results, check_dtype=False, atol=1e-4, rtol=1e-4)
