import pytest
import torch
from torch.nn import functional

from emotrace.kinet import dense

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="no oneDNN")


@pytest.mark.parametrize("onednn", [False, True])
def test_either_back_end_gives_pytorchs_outputs_and_gradients(onednn, monkeypatch):
    monkeypatch.setattr(dense, "PREFER_ONEDNN", onednn)
    torch.manual_seed(0)
    layer, inputs = dense.Dense(5, 3), torch.randn(4, 5, requires_grad=True)
    found = layer(inputs, gelu=True)
    expected = functional.gelu(inputs @ layer.weight.T + layer.bias)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(y.sum(), [inputs, *layer.parameters()]) for y in (found, expected))
    )
    layer.requires_grad_(False).pack(torch.float32)
    assert layer.weight.is_mkldnn == onednn
    torch.testing.assert_close(layer(inputs.detach(), gelu=True), expected)
