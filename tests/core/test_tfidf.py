import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from newsift_shared.ml.tfidf import Vocabulary, linear_kernel, sparse_matrix

TERMS = st.lists(st.integers(0, 40), max_size=12)


@pytest.mark.parametrize("smoothing", [0, 1])
@given(st.lists(TERMS, min_size=2, max_size=50), TERMS)
def test_weights_and_their_kernel_agree_with_scikit_learn(smoothing, texts, unseen):
    texts = [[*terms, 20] for terms in texts]
    counts = [np.unique(np.array(t, np.uint32), return_counts=True) for t in [*texts, unseen]]
    vocabulary = Vocabulary.fit([hashes for hashes, _ in counts[:-1]], 100, 2, smoothing)
    ours = sparse_matrix(map(vocabulary.transform, counts), len(vocabulary.hashes))

    theirs = TfidfVectorizer(analyzer=list, min_df=2, sublinear_tf=True, smooth_idf=smoothing > 0)
    expected = theirs.fit(texts).transform([*texts, unseen]).toarray()
    assert ours.toarray() == pytest.approx(expected, abs=1e-5)
    assert linear_kernel(ours) == pytest.approx(expected @ expected.T, abs=1e-5)
    assert linear_kernel(ours[:2], ours) == pytest.approx(expected[:2] @ expected.T, abs=1e-5)
