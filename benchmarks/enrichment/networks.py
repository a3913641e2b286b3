"""Two small networks, measured beside the shipped models for bias and for authorship."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import nn

from benchmarks.enrichment.build_bias import training_sentences
from benchmarks.enrichment.cache import remember_embeddings
from benchmarks.enrichment.quality import examples
from newsift_enricher.enrichments.author import Anonymiser
from newsift_enricher.nlp.embedding import MINILM, normalize
from newsift_enricher.nlp.text_classifier import load_classifier
from newsift_enricher.nlp.words import words_of
from newsift_enricher.reading import Reading
from newsift_enricher.training.examples import Example, embed_all, one_hot
from newsift_enricher.training.metrics import f1_by_label
from newsift_enricher.weights import shipped_model
from newsift_shared.settings import Settings

WORDS_READ, WORDS_KNOWN = 300, 20_000


def fit(network: Any, loss: Callable[[Any], Any], rows: int, epochs: int, rate: float) -> None:
    optimiser = torch.optim.Adam(network.parameters(), rate)
    for _ in range(epochs):
        for batch in torch.randperm(rows).split(32):
            optimiser.zero_grad()
            loss(batch).backward()
            optimiser.step()
    network.eval()


def feed_forward_bias() -> None:
    def embedded(rows: Sequence[Example]) -> Any:
        return torch.tensor(
            normalize(embed_all(MINILM, (e.content.text for e in rows), Settings()))
        )

    train = training_sentences()
    types = sorted({name for each in train for name in each.labels})
    x = embedded(train)
    y = torch.tensor([[float(name in each.labels) for name in types] for each in train])
    network = nn.Sequential(
        *(nn.Linear(384, 128), nn.ReLU(), nn.Dropout(0.3)),
        *(nn.Linear(128, 32), nn.ReLU(), nn.Linear(32, 7)),
    )
    loss = nn.BCEWithLogitsLoss(pos_weight=(1 / y.mean(0) - 1).sqrt())
    fit(network, lambda batch: loss(network(x[batch]), y[batch]), len(x), 12, 1e-3)
    for name in ("babe", "talewind_synthetic"):
        test = examples("bias", f"bias/{name}.test")
        found = [[types[i] for i in row.nonzero()] for row in network(embedded(test)) > 0]
        wanted = [list(each.labels) for each in test]
        if name == "babe":
            wanted, found = ([[str(bool(row))] for row in rows] for rows in (wanted, found))
        print(f"384-128-32-7 on {name}: macro F1 {fmean(f1_by_label(wanted, found).values()):.3f}")


def lstm_author() -> None:
    train, test = (examples("author", f"authorship/reuters50.{each}") for each in ("train", "test"))
    names, targets = one_hot([each.labels[0] for each in train])
    anonymise = Anonymiser.of(names)
    counts = Counter(word for each in train for word in words_of(anonymise(each.content.text)))
    ids = {word: place + 2 for place, (word, _) in enumerate(counts.most_common(WORDS_KNOWN))}
    tones = [load_classifier(shipped_model(kind), Settings()) for kind in ("sentiment", "emotion")]

    def inputs(rows: Sequence[Example]) -> tuple[Any, Any]:
        words, moods = torch.zeros(len(rows), WORDS_READ, dtype=torch.long), []
        for row, each in enumerate(rows):
            known = [ids.get(word, 1) for word in words_of(anonymise(each.content.text))]
            words[row, : len(known)] = torch.tensor(known[:WORDS_READ])
            reading = Reading(each.content)
            moods.append(np.concatenate([tone.scores(reading, reading.lead) for tone in tones]))
        return words, torch.tensor(np.array(moods))

    embedding, lstm = nn.Embedding(WORDS_KNOWN + 2, 64, 0), nn.LSTM(64, 64, batch_first=True)
    nn.init.normal_(embedding.weight, std=0.1)
    dropout, output = nn.Dropout(0.3), nn.Linear(64 + 11, len(names))

    def scores(words: Any, moods: Any) -> Any:
        states = lstm(dropout(embedding(words)))[0] * (words > 0)[..., None]
        mean = states.sum(1) / (words > 0).sum(1, keepdim=True)
        return output(torch.cat([dropout(mean), moods], 1))

    (words, moods), y, loss = inputs(train), torch.tensor(targets), nn.CrossEntropyLoss()
    network = nn.ModuleList([embedding, lstm, dropout, output])
    fit(network, lambda rows: loss(scores(words[rows], moods[rows]), y[rows]), len(y), 20, 5e-3)
    with torch.no_grad():
        found = scores(*inputs(test)).argmax(1).tolist()
    right = fmean(names[best] == each.labels[0] for best, each in zip(found, test, strict=True))
    print(f"Embedding + LSTM(64) on Reuter_50_50: accuracy {right:.3f}")


if __name__ == "__main__":
    torch.manual_seed(0)
    remember_embeddings()
    feed_forward_bias()
    lstm_author()
