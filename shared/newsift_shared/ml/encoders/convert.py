"""Turn a BERT-like model into an int8 ONNX graph that ends at the last layer in use.

Run as a program: convert SOURCE FOLDER [smoothed] LAYER...
"""

import logging
import sys
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
import transformers
from onnxruntime.quantization import quantize_dynamic
from sentence_transformers import SentenceTransformer

from newsift_shared.ml.encoders.smoothquant import smooth_activations
from newsift_shared.ml.model_files import save_model


class ExternalEmbeddings(torch.nn.Module):  # type: ignore[misc]
    """Stands in for the word embedding table, which is kept outside the graph."""

    words: torch.Tensor

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.words


class TruncatedEncoder(torch.nn.Module):  # type: ignore[misc]
    """The model up to its last layer in use. One unpadded text needs no attention mask."""

    def __init__(self, model: Any, layers: list[int]) -> None:
        super().__init__()
        self.family = model.config.model_type
        self.embeddings = model.embeddings
        self.embeddings.word_embeddings = ExternalEmbeddings()
        self.stack = model.transformer if self.family == "distilbert" else model.encoder
        self.layers = layers

    def forward(self, ids: torch.Tensor, words: torch.Tensor) -> torch.Tensor:
        self.embeddings.word_embeddings.words = words
        segments = {} if self.family == "distilbert" else {"token_type_ids": torch.zeros_like(ids)}
        states = [self.embeddings(input_ids=ids, **segments)]
        more = {}
        if self.family == "mpnet":
            more["position_bias"] = self.stack.compute_position_bias(states[0])
        for block in self.stack.layer[: max(self.layers)]:
            output = block(states[-1], **more)
            states.append(output[0] if isinstance(output, tuple) else output)
        return torch.cat([states[layer] for layer in self.layers])


def save_tag_head(source: str, folder: Path) -> None:
    """Save the linear head of a token classification model."""
    model = transformers.AutoModelForTokenClassification.from_pretrained(
        source, use_safetensors=True
    )
    tags = [tag for _, tag in sorted(model.config.id2label.items())]
    arrays = {name: value.numpy() for name, value in model.classifier.state_dict().items()}
    save_model(folder, "tags", {"tags": tags}, arrays)


def convert(model: SentenceTransformer, folder: Path, layers: list[int]) -> None:
    folder.mkdir(parents=True)
    model.tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    table = model[0].auto_model.embeddings.word_embeddings.weight.detach()
    table.float().numpy().tofile(folder / "words.f32")
    ids, exact = torch.tensor([[5, 6, 7, 8]]), folder / "exact.onnx"
    torch.onnx.export(
        TruncatedEncoder(model[0].auto_model, layers).eval(),
        (ids, table[ids]),
        exact,
        input_names=["ids", "words"],
        dynamic_axes={"ids": {1: "tokens"}, "words": {1: "tokens"}},
        opset_version=20,
        dynamo=False,
    )
    # Seven-bit weights cannot overflow the 16-bit sums that CPUs without VNNI use.
    quantize_dynamic(
        exact,
        folder / "model.onnx",
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        reduce_range=True,
        use_external_data_format=True,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )
    exact.unlink()
    # A cache that is filled while an image is built is read by another user.
    (folder / "model.onnx.data").chmod(0o644)


def main(source: str, folder: str, *layers: str) -> None:
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    transformers.logging.set_verbosity_error()
    try:
        model = SentenceTransformer(
            source,
            device="cpu",
            model_kwargs={"attn_implementation": "eager", "use_safetensors": True},
        )
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
    if layers[0] == "smoothed":
        layers = layers[1:]
        smooth_activations(model[0].auto_model, model.tokenizer.encode)
    convert(model, Path(folder), [int(layer) for layer in layers])
    architectures = model[0].auto_model.config.architectures or []
    if any(name.endswith("ForTokenClassification") for name in architectures):
        save_tag_head(source, Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
