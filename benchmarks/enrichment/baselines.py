"""The plain way to do each job."""

from collections.abc import Sequence
from statistics import fmean

from sentencex import segment
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.pairwise import cosine_distances
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from newsift_enricher.reading import Reading
from newsift_enricher.training.evaluation import Measurements
from newsift_enricher.training.examples import Example
from newsift_enricher.training.metrics import b_cubed, f1_by_label, share

Examples = Sequence[Example]


def _texts(examples: Examples) -> list[str]:
    return [Reading(each.content).whole for each in examples]


def _labels(examples: Examples) -> list[str]:
    return [each.labels[0] for each in examples]


def first_two(text: str) -> str:
    return " ".join(list(segment("en", text))[:2])


def word_svm(train: Examples, test: Examples, balanced: bool = False) -> Measurements:
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    svm = LinearSVC(class_weight="balanced" if balanced else None, tol=0.01, random_state=0)
    found = make_pipeline(words, svm).fit(_texts(train), _labels(train)).predict(_texts(test))
    by_label = f1_by_label([each.labels for each in test], [[label] for label in found])
    return {"accuracy": share(list(found == _labels(test))), "macro F1": fmean(by_label.values())}


def every_type(test: Examples) -> Measurements:
    """Give every row every type, without reading it."""
    types = {name for each in test for name in each.labels}

    def score(wanted: Sequence[tuple[str, ...]]) -> float:
        return fmean(f1_by_label(wanted, [types] * len(wanted)).values())

    return {
        "macro F1 over types": score([each.labels for each in test]),
        "bias given": score([each.labels for each in test if each.labels]),
    }


def batch_stories(test: Examples) -> Measurements:
    """Average linkage on TF-IDF, seeing all reports at once, at the test set's own best cut."""
    words = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit_transform(_texts(test))
    distances = cosine_distances(words)
    scores = []
    for cut in range(50, 100, 2):
        clusters = AgglomerativeClustering(
            None, metric="precomputed", linkage="average", distance_threshold=cut / 100
        )
        scores.append(b_cubed(_labels(test), list(clusters.fit_predict(distances)))[2])
    return {"B-cubed F1": max(scores)}


def word_clusters(train: Examples, test: Examples) -> Measurements:
    """K-Means on TF-IDF, told the true number of topics."""
    means = KMeans(len(set(_labels(train))), n_init=5, random_state=0)
    model = make_pipeline(TfidfVectorizer(stop_words="english", min_df=2, sublinear_tf=True), means)
    found = model.fit(_texts(train)).predict(_texts(test))
    return {"NMI": normalized_mutual_info_score(_labels(test), found)}
