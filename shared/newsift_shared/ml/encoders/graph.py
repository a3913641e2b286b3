"""Build the ONNX graph of a BERT encoder from its int8 weights.

The graph takes one text's word vectors, so it needs no attention mask, and ends at the last layer
in use. Activations are quantised as each product runs.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from newsift_shared.ml.model_files import ModelFile

RUNTIME = "com.microsoft"
# GELU is never below -0.17.
LEAST_PEAK = np.float32(0.2)


@dataclass
class GraphBuilder:
    """Each method adds nodes, and gives the name of their output."""

    file: ModelFile
    nodes: list[Any] = field(default_factory=list)
    constants: list[Any] = field(default_factory=list)

    def node(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        output = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def product(self, states: str, name: str, *bias: Any) -> str:
        weights, scales = (self.file.arrays[f"{name}.{part}"] for part in ("weight", "scales"))
        return self.node("DynamicQuantizeMatMul", states, weights.T, scales, *bias, domain=RUNTIME)

    def linear(self, states: str, name: str) -> str:
        if (smoothing := self.file.arrays.get(f"{name}.input_scales")) is not None:
            states = self.node("Mul", states, smoothing)
        return self.product(states, name, "", self.file.arrays[f"{name}.bias"])

    def per_token_linear(self, states: str, name: str) -> str:
        """Scale each token apart, since the outliers here are a few tokens'."""
        peaks = self.node("Max", self.node("ReduceMax", states, [-1]), LEAST_PEAK)
        product = self.node("Mul", self.product(self.node("Div", states, peaks), name), peaks)
        return self.node("Add", product, self.file.arrays[f"{name}.bias"])

    def norm(self, states: str, added: str, name: str) -> str:
        weights = (self.file.arrays[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        total = self.node("Add", states, added)
        return self.node("LayerNormalization", total, *weights, epsilon=self.file.header["epsilon"])

    def embeddings(self, words: str) -> str:
        length = self.node("Shape", words, start=1, end=2)
        positions = self.node("Slice", self.file.arrays["positions"], [0], length)
        return self.norm(words, positions, "embeddings")

    def layer(self, states: str, name: str) -> str:
        parts = (
            self.linear(states, f"{name}.attention.self.{each}")
            for each in ("query", "key", "value")
        )
        heads = self.file.header["heads"]
        mixed = self.node("MultiHeadAttention", *parts, num_heads=heads, domain=RUNTIME)
        added = self.linear(mixed, f"{name}.attention.output.dense")
        states = self.norm(states, added, f"{name}.attention.output")
        wide = self.node("Gelu", self.linear(states, f"{name}.intermediate.dense"))
        smoothed = f"{name}.intermediate.dense.input_scales" in self.file.arrays
        narrow = self.per_token_linear if smoothed else self.linear
        return self.norm(states, narrow(wide, f"{name}.output.dense"), f"{name}.output")


def build_graph(file: ModelFile, layers: Sequence[int]) -> bytes:
    graph, width = GraphBuilder(file), file.arrays["positions"].shape[1]
    states = [graph.embeddings("words")]
    for number in range(max(layers)):
        states.append(graph.layer(states[-1], f"encoder.layer.{number}"))
    output = graph.node("Concat", *(states[layer] for layer in layers), axis=0)
    inputs = [helper.make_tensor_value_info("words", TensorProto.FLOAT, [1, "tokens", width])]
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME, 1)],
        ir_version=10,
    )
    return bytes(model.SerializeToString())
