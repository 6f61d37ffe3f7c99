"""Input that is not a dense array: a raw frame, and sparse text features."""

from collections.abc import Iterator

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from .. import datasets
from ..contenders import US, lightgbm, our_booster, sklearn_booster
from ..memory import megabytes, peak_extra_bytes
from ..report import Ratio, Table, speedup
from ..session import ROUNDS, Session
from ..timing import train


def frame(session: Session) -> Iterator[Table]:
    """A pandas frame with text columns and gaps, beside LightGBM."""
    table = Table(
        "Training on a frame",
        f"{ROUNDS} stumps, our conversion included. LightGBM takes no text: it is given category "
        "columns, made before its clock starts.",
    )
    for name in session.workloads(["adult"]):
        raw, y = datasets.read(name, session.folder)[0], session.load(name)[1]
        categories = datasets.with_categories(raw)
        peer = train(lightgbm(), categories, y, ROUNDS).time
        for label, X in (("text columns", raw), ("category columns", categories)):
            ours = train(our_booster(), X, y, ROUNDS).time
            cells = {US: ours, "LightGBM": peer, "vs LightGBM": speedup(ours, [peer])}
            table.add(f"{name}, {label}", cells)
    yield table


def tfidf(session: Session) -> Iterator[Table]:
    """Sparse TF-IDF features, beside scikit-learn."""
    table = Table("Training on sparse text features", "500 stumps on TF-IDF of words and bigrams.")
    for name in session.workloads(["sms_spam"]):
        messages, labels = datasets.read(name, session.folder)
        X = TfidfVectorizer(ngram_range=(1, 2), dtype=np.float32).fit_transform(messages.iloc[:, 0])
        y = np.unique(labels, return_inverse=True)[1]
        ours = train(our_booster(), X, y, 500).time
        peer = train(sklearn_booster(), X.tocsc(), y, 500).time
        extra = peak_extra_bytes(our_booster, X, y, 500)
        stored = X.data.nbytes + X.indices.nbytes + X.indptr.nbytes
        table.add(
            f"{name}, {X.shape[0]:,} x {X.shape[1]:,}, {X.nnz:,} entries",
            {
                US: ours,
                "scikit-learn": peer,
                "vs scikit-learn": speedup(ours, [peer]),
                "extra memory": megabytes(extra),
                "over the sparse X": Ratio(extra / stored),
                "X if dense": megabytes(4 * X.shape[0] * X.shape[1]),
            },
        )
    yield table
