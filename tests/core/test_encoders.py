"""Each int8 encoder against the fp32 model that it was converted from, run by transformers."""

from functools import lru_cache

import numpy as np
import pytest

from newsift_classifier.features.opening import ENCODER
from newsift_shared.ml.encoders import EncoderSpec, load_encoder
from newsift_shared.ml.encoders.checkpoints import CHECKPOINTS, MEANING, SMALL
from newsift_shared.settings import Settings

# The last stands for the models of 0.1.0, which have another tokenizer.
SPECS = [ENCODER, EncoderSpec(MEANING.name, (12,)), EncoderSpec(SMALL.name, (8,))]
SPECS.append(EncoderSpec("sentence-transformers/all-MiniLM-L6-v2", (3, 6)))
TEXTS = [
    "Council votes to close the Elm Street bridge",
    "The central bank raised its main rate to 4.25% on Thursday, and Governor Maria Holt said "
    "that prices in Leeds and Glasgow were still rising far too fast.",
    "Whisk three eggs with the sugar, fold in the flour, and bake until golden. I love this cake!",
    "Nach dem Hochwasser in Passau bleiben zwölf Schulen bis Montag geschlossen.",
    "A late goal gave the visitors their first away win since March, to their coach's relief.",
    "東京で大雨のため、三つの学校が月曜日まで休校になった。",
    "Совет решил закрыть мост до весны.",
]
MAX_TOKENS = 64
# Without SmoothQuant, the relevance encoder reaches only 0.89.
MIN_CORRELATION = 0.95


@lru_cache(maxsize=1)
def source_model(name):
    import transformers

    source = {"revision": CHECKPOINTS[name].revision}
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
    return tokenizer, transformers.AutoModel.from_pretrained(name, use_safetensors=True, **source)


@pytest.fixture(scope="module", autouse=True)
def free_the_last_model():
    yield
    source_model.cache_clear()


def exact_states(spec, text):
    import torch

    tokenizer, model = source_model(spec.name)
    ids = tokenizer(text)["input_ids"]
    with torch.no_grad():
        hidden = model(torch.tensor([ids]), output_hidden_states=True).hidden_states
    return ids, np.concatenate([hidden[layer].numpy() for layer in spec.layers])


def correlation(states, exact):
    """Each channel is standardised first, or a few huge constant ones would make anything match."""
    mean, spread = exact.mean(axis=0), exact.std(axis=0).clip(min=0.01)
    return np.corrcoef(((states - mean) / spread).ravel(), ((exact - mean) / spread).ravel())[0, 1]


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: f"{spec.name}{list(spec.layers)}")
def test_an_int8_encoder_follows_its_source(spec):
    encoder = load_encoder(spec, Settings())
    encodings = [encoder.tokenizer.tokenize(text, MAX_TOKENS) for text in TEXTS]
    ids, exact = zip(*(exact_states(spec, text) for text in TEXTS), strict=True)
    assert [encoding.ids for encoding in encodings] == list(ids)

    states = np.concatenate([encoder.states(encoding.ids) for encoding in encodings], axis=1)
    for layer, exact_layer in zip(states, np.concatenate(exact, axis=1), strict=True):
        assert correlation(layer, exact_layer) > MIN_CORRELATION
