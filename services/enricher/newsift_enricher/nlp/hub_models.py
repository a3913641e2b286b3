"""Hugging Face models that the user names. Only these load torch, and use a GPU if there is one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from typing import Any, TypeVar

from newsift_enricher.nlp.tagging import Tagged, Tagger
from newsift_enricher.reading import Reading
from newsift_shared.errors import NewsiftError
from newsift_shared.messages.enrichment import Label

MAX_INPUT_TOKENS = 1024
MAX_SUMMARY_TOKENS = 96
CHARACTERS_READ = 12_000

T = TypeVar("T")


@contextmanager
def needing_torch(what: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise NewsiftError(
            f"{what} runs on torch, which is not installed. In newsift's folder, run: "
            "pip install '.[torch]'"
        ) from None


def load_named(name: str, purpose: str, load: Callable[..., T]) -> T:
    """Load the copy that is already here, and ask Hugging Face only if there is none.

    So a model does not change under a running feed, and starts from a read-only image.
    """
    with suppress(Exception):
        return load(local_files_only=True)
    try:
        return load()
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise NewsiftError(f"{name} could not be loaded for {purpose}: {cause}") from None


class HubModel:
    def __init__(self, name: str, task: str, purpose: str) -> None:
        with needing_torch(f"The model {name}"):
            import torch
            import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()

        def load(**source: Any) -> Any:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
            return getattr(transformers, f"AutoModelFor{task}").from_pretrained(
                name, use_safetensors=True, output_loading_info=True, **source
            )

        model, loading = load_named(name, purpose, load)
        # The library would fill a missing last layer with random numbers.
        if loading["missing_keys"]:
            raise NewsiftError(f"{name} is not trained for {purpose}: it lacks the last layer.")
        self.model = model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        self.model.requires_grad_(False)
        positions = getattr(model.config, "max_position_embeddings", MAX_INPUT_TOKENS) - 2
        self.limit = min(self.tokenizer.model_max_length, positions, MAX_INPUT_TOKENS)
        # Its tokenizer cannot be shared by threads, and torch uses every core as it is.
        self.lock = Lock()

    def inputs(self, text: str) -> Any:
        return self.tokenizer(
            text[:CHARACTERS_READ],
            truncation=True,
            max_length=self.limit,
            split_special_tokens=True,
            return_tensors="pt",
        ).to(self.model.device)


def load_labeller(name: str, purpose: str) -> Callable[[str], Label]:
    hub = HubModel(name, "SequenceClassification", purpose)
    config = hub.model.config

    def label(text: str) -> Label:
        with hub.lock:
            logits = hub.model(**hub.inputs(text)).logits[0]
        several = config.problem_type == "multi_label_classification"
        scores = logits.sigmoid() if several else logits.softmax(0)
        best = config.id2label[int(scores.argmax())]
        return Label(label=best.lower(), score=round(float(scores.max()), 3))

    return label


def load_tagger(name: str) -> Tagger:
    hub = HubModel(name, "TokenClassification", "entities")
    tags = [tag for _, tag in sorted(hub.model.config.id2label.items())]

    def tag(_: Reading, text: str) -> Tagged:
        with hub.lock:
            inputs = hub.inputs(text)
            probabilities = hub.model(**inputs).logits[0].float().softmax(1).cpu().numpy()
        tokens = inputs.encodings[0]
        # Such models are trained on the first token of each word alone.
        firsts: dict[int, int] = {}
        own = [(place, word) for place, word in enumerate(tokens.word_ids) if word is not None]
        rows = [firsts.setdefault(word, place) for place, word in own]
        return Tagged([tokens.offsets[place] for place, _ in own], probabilities[rows], tags)

    return tag


def load_summariser(name: str) -> Callable[[str], str]:
    hub = HubModel(name, "Seq2SeqLM", "summaries")
    prefix = "summarize: " if "t5" in hub.model.config.model_type else ""

    def write(text: str) -> str:
        if not text:
            return ""
        with hub.lock:
            inputs = hub.inputs(prefix + text)
            # A model that must write more than it read makes things up.
            room = min(MAX_SUMMARY_TOKENS, inputs["input_ids"].shape[1] + 8)
            tokens = hub.model.generate(
                **inputs, max_new_tokens=room, min_length=0, do_sample=False, no_repeat_ngram_size=3
            )
            return str(hub.tokenizer.decode(tokens[0], skip_special_tokens=True)).strip()

    return write
