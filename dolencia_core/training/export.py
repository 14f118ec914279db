"""Writes a trained network as an int8 ONNX model."""

import json
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from tokenizers import Tokenizer
from torch import Tensor, nn

from dolencia_core.runtime import GRAPH, SETTINGS, TOKENIZER, fingerprint
from dolencia_core.training.compact import Compact


class _Int8Embedding(nn.Module):
    """A table with one scale a row."""

    rows: Tensor
    scales: Tensor

    def __init__(self, table: Tensor) -> None:
        super().__init__()
        self.register_buffer("scales", table.abs().amax(1, keepdim=True).clamp(min=1e-8) / 127)
        self.register_buffer("rows", (table / self.scales).round().to(torch.int8))

    def forward(self, ids: Tensor) -> Tensor:
        return self.rows[ids].float() * self.scales[ids]


class _AttentionOperator(torch.autograd.Function):
    """Traces as ONNX Runtime's fused operator. Its values while tracing are never used, only their shape."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, weight: Tensor, bias: Tensor, heads: int) -> Tensor:
        return hidden.clone()

    @staticmethod
    def symbolic(graph: Any, hidden: Any, weight: Any, bias: Any, heads: int) -> Any:
        return graph.op("com.microsoft::Attention", hidden, weight, bias, num_heads_i=heads).setType(hidden.type())


class _FusedAttention(nn.Module):
    def __init__(self, attention: Any) -> None:
        super().__init__()
        parts = attention.query, attention.key, attention.value
        self.heads = attention.num_attention_heads
        self.weight = nn.Parameter(torch.cat([part.weight for part in parts]).T.contiguous())
        self.bias = nn.Parameter(torch.cat([part.bias for part in parts]))

    def forward(self, hidden: Tensor, *_: object, **__: object) -> tuple[Tensor, None]:
        return _AttentionOperator.apply(hidden, self.weight, self.bias, self.heads), None


def export(
    network: nn.Module,
    encoder: Compact,
    inputs: Sequence[str],
    tokenizer: Tokenizer,
    settings: Mapping[str, object],
    out: Path,
) -> None:
    """Export ``network``, which reads one unpadded sequence for each of ``inputs``. It cannot be trained afterwards."""
    network.cpu().eval()
    encoder.freeze(_Int8Embedding)
    if encoder.body.config.model_type in ("bert", "roberta", "xlm-roberta"):
        for layer in encoder.body.encoder.layer:
            layer.attention.self = _FusedAttention(layer.attention.self)
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = str(Path(folder) / GRAPH)
        torch.onnx.export(
            network,
            tuple(torch.zeros(1, 7, dtype=torch.long) for _ in inputs),
            path,
            input_names=list(inputs),
            dynamic_axes={name: {1: "pieces"} for name in inputs},
            opset_version=17,
            custom_opsets={"com.microsoft": 1},
            dynamo=False,
        )
        fused = optimize_model(path, "bert", encoder.body.config.num_attention_heads, encoder.width, opt_level=1)
        # Seven-bit weights cannot saturate the 16-bit sums of CPUs without VNNI.
        quantize_dynamic(
            fused.model,
            out / GRAPH,
            op_types_to_quantize=["MatMul", "Attention"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
    tokenizer.save(str(out / TOKENIZER), pretty=False)
    (out / SETTINGS).write_text(json.dumps({**settings, "fingerprint": fingerprint(out)}, indent=2) + "\n")
