"""The recurrence that ESPnet's RNN decoder and Tacotron 2 share, on their own weights."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from espnet_ext.nets.packing import valid_mask
from espnet_ext.nets.products import linear
from espnet_ext.nets.step_product import StepProduct

_SHARPNESS = 2.0  # ESPnet scales the energies by this


class State(NamedTuple):
    """Its R = B * K rows are K hypotheses for each utterance, side by side."""

    hidden: list[Tensor]  # (R, H) for each layer
    cells: list[Tensor]
    context: Tensor  # (R, D)
    weights: Tensor  # (R, T)

    def rows(self, index: Tensor) -> State:
        hidden, cells = ([each[index] for each in layers] for layers in self[:2])
        return State(hidden, cells, self.context[index], self.weights[index])


class Attention:
    """ESPnet's `AttAdd` or `AttLoc` over one batch's (B, T, D) memory, for `steps` steps."""

    def __init__(self, module: Any, memory: Tensor, lengths: Tensor, steps: int = 0) -> None:
        self.memory, self.valid = memory, valid_mask(lengths, memory.shape[1])
        self._padding = memory.new_zeros(self.valid.shape).masked_fill(~self.valid, -torch.inf)
        # tanh(x) = 2 sigmoid(2x) - 1, which is far faster, and constants cancel in the softmax.
        # So does the vector's bias. It stays in the graph, as DDP wants every weight to.
        self._vector = 2 * _SHARPNESS * module.gvec.weight[0] + 0 * module.gvec.bias
        self._keys = 2 * linear(memory, module.mlp_enc.weight, module.mlp_enc.bias)[:, None]
        self._query = StepProduct(2 * module.mlp_dec.weight.T, steps)
        self._context = StepProduct(memory, steps)
        self._location = None
        if hasattr(module, "loc_conv"):
            self._location = 2 * (module.mlp_att.weight @ module.loc_conv.weight.flatten(1)).T

    def __call__(self, hidden: Tensor, earlier: Tensor) -> tuple[Tensor, Tensor]:
        """(R, H) queries and (R, T) earlier weights -> (R, D) context and (R, T) weights."""
        query = self._query(hidden).unflatten(0, (len(self.memory), -1))
        total = self._keys + query[:, :, None]
        if self._location is not None:
            width = len(self._location)
            windows = functional.pad(earlier, (width // 2, width // 2)).unfold(1, width, 1)
            total = total.flatten(0, 2).addmm(windows.flatten(0, 1), self._location).view_as(total)
        weights = (total.sigmoid_() @ self._vector + self._padding[:, None]).softmax(2)
        return self._context(weights).flatten(0, 1), weights.flatten(0, 1)

    def keep(self, utterances: Tensor) -> None:
        """Drop the other utterances from a search."""
        self.memory, self._keys = self.memory[utterances], self._keys[utterances]
        self._padding, self._context = self._padding[utterances], StepProduct(self.memory, 0)


class AttentionLstm:
    """Attend with the first layer's state, then run the LSTM layers on an input and the context.

    Args:
        steps: how many `teacher_forced` will take. With 0, a search calls `step`.
        context_first: whether the context comes before the input in the first layer's weights.
        dropout: between layers, and on the query.
        zoneout, training: the share of each state that is kept, at random in training.
    """

    def __init__(
        self,
        attention: Attention,
        cells: Sequence[nn.LSTMCell],
        steps: int = 0,
        context_first: bool = False,
        dropout: float = 0.0,
        zoneout: float = 0.0,
        training: bool = False,
    ) -> None:
        self.attention, self._size = attention, cells[0].hidden_size
        self._dropout, self._zoneout, self._training = dropout * training, zoneout, training
        first, size = cells[0].weight_ih, attention.memory.shape[2]
        if context_first:
            of_context, self._of_input = first[:, :size], first[:, size:]
        else:
            of_context, self._of_input = first[:, -size:], first[:, :-size]
        # Attention reads only the first layer, so with known inputs the others can follow later.
        cells, self._later = (cells[:1], cells[1:]) if steps else (cells, ())
        self._biases = [cell.bias_ih + cell.bias_hh for cell in cells]
        self._of_weights = None
        if attention.memory.shape[1] < steps:  # the memory has fewer rows than all the contexts
            self._of_weights = StepProduct(linear(attention.memory, of_context), steps)
            matrices = [cells[0].weight_hh]
        else:
            from_below = [of_context, *(cell.weight_ih for cell in cells[1:])]
            matrices = [torch.cat([x, cell.weight_hh], 1) for x, cell in zip(from_below, cells)]
        self._products = [StepProduct(matrix.T, steps) for matrix in matrices]

    def start(self) -> State:
        memory, valid = self.attention.memory, self.attention.valid
        zeros = [memory.new_zeros(len(memory), self._size)] * len(self._products)
        return State(zeros, zeros, memory[:, 0], valid.to(memory) / valid.sum(1, keepdim=True))

    def input_gates(self, inputs: Tensor) -> Tensor:
        """(..., I) -> (..., 4H). With teacher forcing, one product serves all steps."""
        return linear(inputs, self._of_input, self._biases[0])

    def step(self, state: State, input_gates: Tensor) -> State:
        context, weights = self.attention(self._dropped(state.hidden[0]), state.weights)
        hidden: list[Tensor] = []
        cells = []
        for layer, product in enumerate(self._products):
            if self._of_weights:
                gates = product(state.hidden[0]) + self._of_weights(weights[:, None])[:, 0]
            else:
                below = self._dropped(hidden[-1]) if layer else context
                gates = product(torch.cat([below, state.hidden[layer]], 1))
            offsets = self._biases[layer].expand_as(gates) if layer else input_gates
            output, cell = self._cell(gates, offsets, state.hidden[layer], state.cells[layer])
            hidden.append(output)
            cells.append(cell)
        return State(hidden, cells, context, weights)

    def teacher_forced(self, inputs: Tensor, cumulate: bool = False) -> tuple[Tensor, ...]:
        """(S, B, I) -> the top states, the contexts and the attention weights, each (B, S, ...).

        With `cumulate`, attention sees the sum of all earlier weights.
        """
        state, found = self.start(), []
        for index, gates in enumerate(self.input_gates(inputs).unbind()):
            new = self.step(state, gates)
            found.append((new.hidden[0], new.context, new.weights))
            state = new._replace(weights=state.weights + new.weights) if cumulate and index else new
        hidden, contexts, weights = (torch.stack(column, 1) for column in zip(*found, strict=True))
        for cell in self._later:
            hidden = self._through(cell, hidden)
        return hidden, contexts, weights

    def _through(self, layer: nn.LSTMCell, below: Tensor) -> Tensor:
        product, found = StepProduct(layer.weight_hh.T, below.shape[1]), []
        hidden = cell = torch.zeros_like(below[:, 0])
        inputs = self._dropped(below).transpose(0, 1)
        for offsets in linear(inputs, layer.weight_ih, layer.bias_ih + layer.bias_hh).unbind():
            hidden, cell = self._cell(product(hidden), offsets, hidden, cell)
            found.append(hidden)
        return torch.stack(found, 1)

    def _cell(
        self, gates: Tensor, offsets: Tensor, hidden: Tensor, cell: Tensor
    ) -> tuple[Tensor, Tensor]:
        new_hidden, new_cell = lstm_cell(gates, offsets.to(gates.dtype), cell)
        return self._zoned_out(new_hidden, hidden), self._zoned_out(new_cell, cell)

    def _dropped(self, hidden: Tensor) -> Tensor:
        return functional.dropout(hidden, self._dropout) if self._dropout else hidden

    def _zoned_out(self, new: Tensor, old: Tensor) -> Tensor:
        if not self._zoneout:
            return new
        if self._training:
            return old.where(torch.rand_like(new) < self._zoneout, new)
        return new.lerp(old.to(new.dtype), self._zoneout)


def lstm_cell(gates: Tensor, offsets: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    if gates.is_cuda:  # one kernel instead of eight
        return torch.ops.aten._thnn_fused_lstm_cell(offsets, gates, cell.to(gates.dtype))[:2]
    gates, size = gates + offsets, cell.shape[1]
    admit, forget, _, emit = gates.sigmoid().chunk(4, 1)
    cell = torch.addcmul(forget * cell, admit, gates[:, 2 * size : 3 * size].tanh())
    return emit * cell.tanh(), cell
