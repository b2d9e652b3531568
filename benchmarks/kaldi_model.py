"""One of our acoustic networks as a Kaldi nnet3 model, with the same layers and weights."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.peers import kaldi
from espnet_ext.config import require
from espnet_ext.lfmmi.network import AcousticNetwork
from espnet_ext.nets import SUBSAMPLING
from espnet_ext.nets.relu_norm import BYPASS_SCALE


def write_transition_model(num_pdfs: int, path: Path) -> None:
    """One unit is one Kaldi phone. Transition id 2u + 1 is its self-loop, and 2u + 2 enters it."""
    topology = path.with_suffix(".topo")
    phones = " ".join(str(unit + 1) for unit in range(num_pdfs // 2))
    topology.write_text(
        f"<Topology> <TopologyEntry> <ForPhones> {phones} </ForPhones> <State> 0 <ForwardPdfClass> "
        "0 <SelfLoopPdfClass> 1 <Transition> 0 0.5 <Transition> 1 0.5 </State> <State> 1 </State> "
        "</TopologyEntry> </Topology>\n"
    )
    kaldi("gmm-init-mono", topology, 1, path.with_suffix(".gmm"), path.with_suffix(".tree"))
    kaldi("copy-transition-model", path.with_suffix(".gmm"), path)


def with_transition_ids(openfst_text: str) -> str:
    lines = [line.split() for line in openfst_text.splitlines()]
    for fields in lines:
        if len(fields) > 2 and fields[2] != "0":
            fields[2] = str(((int(fields[2]) - 1) ^ 1) + 1)
    return "".join("\t".join(fields) + "\n" for fields in lines)


class Nnet3:
    """Kaldi lacks layer norm's centring. For decoding, one more small matrix supplies it."""

    def __init__(self, network: AcousticNetwork, corpus: str, for_training: bool) -> None:
        encoder, head = network.encoder, network.head(corpus)
        require(encoder.ivector_map is None, "needs a model without i-vectors")
        require(encoder.spectral_size == encoder.num_bins, "needs a model without centroids")
        self._lines = [f"input-node name=input dim={encoder.num_bins}"]
        self._values: dict[str, dict[str, Tensor]] = {}
        self._last, height = "input", encoder.num_bins
        self._batch_norm(encoder.input_norm, height)
        for index, layer in enumerate(encoder.convs):
            offsets = np.array([-1, 0, 1])
            if index >= encoder.full_rate_layers:
                offsets = (
                    offsets + 1 if index == encoder.full_rate_layers else offsets * SUBSAMPLING
                )
            height = self._convolution(layer, height, ",".join(map(str, offsets)))
        self._affine(encoder.project, "0", relu=True)
        self._batch_norm(encoder.project_norm, encoder.width)
        for layer in encoder.tdnnfs:
            self._tdnnf(layer, for_training)
        for tdnn in head.tdnns:
            self._head_layer(tdnn, f"-{SUBSAMPLING},0,{SUBSAMPLING}", for_training)
        hidden = self._head_layer(head.dense, "0", for_training)
        self._affine(head.output, "0")
        self._lines.append(f"output-node name=output input={self._last}")
        self._last = hidden
        self._affine(head.xent_output, "0")
        self._add(f"LogSoftmaxComponent dim={head.output.out_features}")
        self._lines.append(f"output-node name=output-xent input={self._last}")

    def write(self, path: Path) -> None:
        path.with_suffix(".config").write_text("\n".join(self._lines) + "\n")
        text = kaldi("nnet3-init", "--binary=false", path.with_suffix(".config"), "-").result
        preamble, *components = text.split("<ComponentName> ")
        for index, component in enumerate(components):
            for token, value in self._values[component.split()[0]].items():
                rows = "\n".join(" ".join(map(str, row)) for row in np.atleast_2d(value.detach()))
                component = re.sub(rf"<{token}>\s*\[[^\]]*\]", f"<{token}> [ {rows} ]", component)
            components[index] = component.replace("<Count> 0 <StatsMean>", "<Count> 1 <StatsMean>")
        path.write_text("<ComponentName> ".join([preamble, *components]))

    def _add(self, component: str, source: str | None = None, **values: Tensor) -> str:
        name = f"c{len(self._values)}"
        self._lines.append(f"component name={name} type={component}")
        self._lines.append(
            f"component-node name={name} component={name} input={source or self._last}"
        )
        self._values[name], self._last = values, name
        return name

    def _batch_norm(self, norm: nn.BatchNorm1d, size: int) -> None:
        assert norm.running_mean is not None and norm.running_var is not None
        component = (
            f"BatchNormComponent dim={size} block-dim={norm.num_features} epsilon={norm.eps}"
        )
        self._add(component, StatsMean=norm.running_mean, StatsVar=norm.running_var)

    def _affine(self, layer: nn.Linear, offsets: str, relu: bool = False, more: str = "") -> None:
        inputs = layer.in_features // len(offsets.split(","))
        sizes = f"input-dim={inputs} output-dim={layer.out_features}"
        values = {"LinearParams": layer.weight} | (
            {} if layer.bias is None else {"BiasParams": layer.bias}
        )
        bias = f"use-bias={str(layer.bias is not None).lower()}"
        self._add(
            f"TdnnComponent {sizes} time-offsets={offsets} {bias} max-change=0.75 {more}",
            None,
            **values,
        )
        if relu:
            self._add(f"RectifiedLinearComponent dim={layer.out_features}")

    def _head_layer(self, layer: Any, offsets: str, for_training: bool) -> str:
        self._affine(layer, offsets, relu=True)
        width = layer.out_features
        if not for_training:
            centre = nn.Linear(width, width, bias=False)
            centre.weight.data = torch.eye(width) - 1 / width
            self._affine(centre, "0")
        return self._add(f"NormalizeComponent dim={width}")

    def _convolution(self, layer: Any, height: int, offsets: str) -> int:
        conv = layer.conv
        new_height = -(-height // conv.stride[1])
        self._add(
            f"TimeHeightConvolutionComponent num-filters-in={conv.in_channels} "
            f"num-filters-out={conv.out_channels} height-in={height} height-out={new_height} "
            f"height-subsample-out={conv.stride[1]} height-offsets=-1,0,1 time-offsets={offsets} "
            "max-change=0.25",
            LinearParams=conv.weight.permute(0, 2, 3, 1).flatten(1),
            BiasParams=conv.get_parameter("bias"),
        )
        self._add(f"RectifiedLinearComponent dim={new_height * conv.out_channels}")
        self._batch_norm(layer.norm, new_height * conv.out_channels)
        return new_height

    def _tdnnf(self, layer: Any, for_training: bool) -> None:
        bypass, step, width = self._last, layer.stride * SUBSAMPLING, layer.expand.out_features
        self._affine(layer.reduce, f"-{step},0" if step else "0", more="orthonormal-constraint=-1")
        self._affine(layer.expand, f"0,{step}" if step else "0", relu=True)
        self._batch_norm(layer.norm, width)
        if for_training:
            dropout = f"dropout-proportion={layer.dropout} continuous=true"
            self._add(f"GeneralDropoutComponent dim={width} {dropout}")
        self._add(
            f"NoOpComponent dim={width}", f"Sum(Scale({BYPASS_SCALE}, {bypass}), {self._last})"
        )
