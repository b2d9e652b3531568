"""The encoder and decoder of Bérard et al. (2018)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal

import torch
from espnet2.asr.decoder.abs_decoder import AbsDecoder
from espnet2.asr.encoder.abs_encoder import AbsEncoder
from torch import Tensor, nn

from espnet_ext.config import require
from espnet_ext.nets.attention_lstm import Attention, State, lstm_cell
from espnet_ext.nets.blstm import run_blstm
from espnet_ext.nets.packing import valid_mask
from espnet_ext.nets.products import Linear, linear
from espnet_ext.nets.step_product import StepProduct


class BerardEncoder(AbsEncoder):
    """Dense tanh layers, 3x3 convolutions that each halve time and height, then BLSTM layers.

    Args:
        hidden_size: of each direction.
    """

    is_exact_under_padding = True

    def __init__(
        self,
        input_size: int,
        dense_sizes: Sequence[int] = (256, 128),
        conv_channels: Sequence[int] = (16, 16),
        num_layers: int = 3,
        hidden_size: int = 256,
        dropout: float = 0.2,
    ) -> None:
        super().__init__()
        require(
            min(*dense_sizes, *conv_channels, num_layers, hidden_size) > 0, "sizes must be positive"
        )
        require(0 <= dropout < 1, "dropout must be from 0 to 1")
        sizes, channels = [input_size, *dense_sizes], [1, *conv_channels]
        self.dense = nn.ModuleList(Linear(*pair) for pair in pairwise(sizes))
        self.convs = nn.ModuleList(nn.Conv2d(*pair, 3, 2, 1) for pair in pairwise(channels))
        flat = channels[-1] * -(-sizes[-1] // 2 ** len(conv_channels))
        self.lstms = nn.ModuleList(
            nn.LSTM(size, hidden_size, bidirectional=True)
            for size in [flat, *[2 * hidden_size] * (num_layers - 1)]
        )
        self.dropout, self._output_size = nn.Dropout(dropout), 2 * hidden_size

    def output_size(self) -> int:
        return self._output_size

    def forward(
        self, xs_pad: Tensor, ilens: Tensor, prev_states: Tensor | None = None
    ) -> tuple[Tensor, Tensor, None]:
        """(B, T, input_size) -> (B, T', 2 * hidden_size), and the lengths."""
        frames = xs_pad
        for dense in self.dense:
            frames = self.dropout(dense(frames)).tanh()
        maps = frames[:, None]
        for conv in self.convs:
            maps = conv(maps.where(valid_mask(ilens, maps.shape[2])[:, None, :, None], 0.0))
            ilens = (ilens + 1) // 2
        frames = maps.permute(2, 0, 1, 3).flatten(2)
        for lstm in self.lstms:
            frames = self.dropout(run_blstm(lstm, frames.contiguous(), ilens))  # type: ignore[arg-type]
        valid = valid_mask(ilens, len(frames))[..., None]
        return frames.transpose(0, 1).where(valid, 0.0).contiguous(), ilens, None


class _AttentionWeights(nn.Module):
    """Under the names that ESPnet's additive and location-aware attention have."""

    def __init__(self, memory_size: int, query_size: int, size: int, reach: int | None) -> None:
        super().__init__()
        self.mlp_enc = Linear(memory_size, size)
        self.mlp_dec = Linear(query_size, size, bias=False)
        self.gvec = Linear(size, 1)
        if reach is not None:
            self.loc_conv = nn.Conv1d(1, 10, 2 * reach + 1, bias=False)
            self.mlp_att = Linear(10, size, bias=False)


class BerardDecoder(AbsDecoder):
    """LSTM layers that hand one state on. The first reads the token, and the others the context.

    The first state is the mean of the valid frames. A tanh layer of `output_size` reads the state,
    the context and the token.

    Args:
        attention: `add` is the paper's. `location` also sees the last step's weights, up to
            `location_reach` frames to each side.
    """

    def __init__(
        self,
        vocab_size: int,
        encoder_output_size: int,
        embed_size: int = 128,
        num_layers: int = 2,
        hidden_size: int = 512,
        attention: Literal["add", "location"] = "add",
        attention_size: int = 512,
        location_reach: int = 15,
        output_size: int = 128,
        dropout: float = 0.2,
    ) -> None:
        super().__init__()
        sizes = embed_size, num_layers, hidden_size, attention_size, output_size
        require(min(sizes) > 0, "sizes must be positive")
        require(0 <= dropout < 1, "dropout must be from 0 to 1")
        memory, reach = encoder_output_size, location_reach if attention == "location" else None
        self.embed = nn.Embedding(vocab_size, embed_size)
        self.bridge = nn.Identity() if memory == hidden_size else Linear(memory, hidden_size)
        self.cells = nn.ModuleList(
            nn.LSTMCell(size, hidden_size) for size in [embed_size, *[memory] * (num_layers - 1)]
        )
        self.attention = _AttentionWeights(memory, hidden_size, attention_size, reach)
        self.deep_output = Linear(hidden_size + memory + embed_size, output_size)
        self.output = Linear(output_size, vocab_size)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, hs_pad: Tensor, hlens: Tensor, ys_in_pad: Tensor, ys_in_lens: Tensor
    ) -> tuple[Tensor, Tensor]:
        """(B, T, D) memory and (B, L) tokens -> (B, L, V) logits, and their lengths."""
        recurrence = BerardRecurrence(self, hs_pad, hlens, ys_in_pad.shape[1])
        embedded, states = self.dropout(self.embed(ys_in_pad)), [recurrence.start()]
        for gates in recurrence.input_gates(embedded).unbind(1):
            states.append(recurrence.step(states[-1], gates))
        hidden = torch.stack([state.hidden[0] for state in states[1:]], 1)
        logits = self.logits(hidden, torch.stack([s.context for s in states[1:]], 1), embedded)
        return logits.where(valid_mask(ys_in_lens, logits.shape[1])[..., None], 0.0), ys_in_lens

    def logits(self, hidden: Tensor, context: Tensor, embedded: Tensor) -> Tensor:
        joined = torch.cat([self.dropout(hidden), self.dropout(context), embedded], -1)
        return self.output(self.dropout(self.deep_output(joined).tanh()))

    def score(self, y: Tensor, state: Any, x: Tensor) -> tuple[Tensor, Any]:
        """One step of one hypothesis, for stock ESPnet's search."""
        if state is None:
            recurrence = BerardRecurrence(self, x[None], y.new_tensor([len(x)]))
            state = recurrence, recurrence.start()
        recurrence, embedded = state[0], self.embed(y[-1:])
        new = recurrence.step(state[1], recurrence.input_gates(embedded))
        return self.logits(new.hidden[0], new.context, embedded)[0].log_softmax(0), (
            recurrence,
            new,
        )


class BerardRecurrence:
    """The decoder's steps over one batch's memory, as `AttentionLstm` gives ESPnet's."""

    def __init__(self, decoder: Any, memory: Tensor, lengths: Tensor, steps: int = 0) -> None:
        self.attention = Attention(decoder.attention, memory, lengths, steps)
        self._decoder, (first, *others) = decoder, decoder.cells
        self._biases = [cell.bias_ih + cell.bias_hh for cell in decoder.cells]
        matrices = [first.weight_hh, *(torch.cat([c.weight_ih, c.weight_hh], 1) for c in others)]
        self._products = [StepProduct(matrix.T, steps) for matrix in matrices]

    def start(self) -> State:
        memory, valid = self.attention.memory, self.attention.valid
        weights = valid.to(memory) / valid.sum(1, keepdim=True)
        mean = (weights[:, None] @ memory)[:, 0]
        hidden = self._decoder.bridge(mean)
        return State([hidden], [torch.zeros_like(hidden)], mean, weights)

    def input_gates(self, embedded: Tensor) -> Tensor:
        return linear(embedded, self._decoder.cells[0].weight_ih, self._biases[0])

    def step(self, state: State, input_gates: Tensor) -> State:
        gates = self._products[0](state.hidden[0])
        hidden, cell = lstm_cell(gates, input_gates.to(gates.dtype), state.cells[0])
        context, weights = self.attention(hidden, state.weights)
        for product, bias in zip(self._products[1:], self._biases[1:], strict=True):
            gates = product(torch.cat([context, hidden], 1))
            hidden, cell = lstm_cell(gates, bias.expand_as(gates).to(gates.dtype), cell)
        return State([hidden], [cell], context, weights)
