import subprocess
import sys

import pytest
import torch

from gymleague.nn.soap import Soap


def fit(optimizer, inputs, steps, shape):
    """The weights after so many steps towards all ones, and their loss."""
    weights = torch.zeros(shape, requires_grad=True)
    optimizer = optimizer([weights])
    for _ in range(steps):
        optimizer.zero_grad()
        (loss := ((weights - 1) @ inputs).square().mean()).backward()
        optimizer.step()
    return weights.detach(), loss.item()


def soap(parameters):
    return Soap(parameters, lr=0.02)


def adam(parameters):
    return torch.optim.Adam(parameters, lr=0.02, betas=(0.9, 0.99), eps=1e-10)


def test_it_is_adam_on_a_vector_and_on_a_matrix_whose_inputs_are_skewed_better():
    noise = torch.randn(12, 200, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(fit(soap, noise, 20, 12), fit(adam, noise, 20, 12))
    skewed = 0.1 * noise + noise[:1] * torch.linspace(-3, 2, 12)[:, None]
    assert fit(soap, skewed, 150, (4, 12))[1] < fit(adam, skewed, 150, (4, 12))[1] / 4


@pytest.mark.parametrize("channels", [4, 128])  # Rotated, and too wide for that.
def test_the_layout_of_weights_in_memory_changes_nothing(channels):
    found = []
    for layout in (torch.contiguous_format, torch.channels_last):
        torch.manual_seed(0)
        layer = torch.nn.Conv2d(channels, 2, 3, bias=False).to(memory_format=layout)
        optimizer = Soap(layer.parameters(), lr=0.01)
        for _ in range(3):
            layer.weight.grad = torch.randn(2, channels, 3, 3).to(memory_format=layout)
            optimizer.step()
        found.append(layer.weight.detach())
    torch.testing.assert_close(*found)


def test_it_does_not_import_torchs_compiler_which_takes_a_second():
    program = """
import sys, torch
from gymleague.nn.soap import Soap
layer = torch.nn.Linear(2, 2)
optimizer = Soap(layer.parameters(), lr=0.1)
layer(torch.ones(2)).sum().backward()
optimizer.step(), optimizer.zero_grad(), optimizer.load_state_dict(optimizer.state_dict())
sys.exit("torch._dynamo" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
