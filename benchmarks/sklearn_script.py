"""What a scikit-learn user would write.

sklearn_script.py train NAME TRAIN.tsv PICKLE
sklearn_script.py predict PICKLE TEST.tsv
"""

import pickle
import sys
from pathlib import Path
from typing import Any

from inputs import read_rows
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union

WORDS = r"\b\w+\b"


def words_and_letters() -> Any:
    return make_union(
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=WORDS, sublinear_tf=True),
        TfidfVectorizer(ngram_range=(2, 5), analyzer="char_wb", sublinear_tf=True),
    )


def pipeline(name: str) -> Any:
    """Each imports only its own classifier, as a real script would."""
    if name == "svm":
        from sklearn.svm import LinearSVC

        return make_pipeline(words_and_letters(), LinearSVC(C=0.5))
    if name == "naive-bayes":
        from sklearn.naive_bayes import MultinomialNB

        return make_pipeline(CountVectorizer(token_pattern=WORDS), MultinomialNB(alpha=0.1))
    if name == "tree":
        from sklearn.tree import DecisionTreeClassifier

        tree = DecisionTreeClassifier(criterion="entropy", random_state=0)
        return make_pipeline(CountVectorizer(token_pattern=WORDS), tree)
    from sklearn.linear_model import LogisticRegression

    if name == "logistic":
        counts = CountVectorizer(ngram_range=(1, 2), token_pattern=WORDS)
        return make_pipeline(counts, LogisticRegression(C=1, max_iter=1000))
    return make_pipeline(words_and_letters(), LogisticRegression(C=20, max_iter=1000))


if __name__ == "__main__":
    labels, texts = zip(*read_rows(Path(sys.argv[3])), strict=True)
    if sys.argv[1] == "train":
        Path(sys.argv[4]).write_bytes(pickle.dumps(pipeline(sys.argv[2]).fit(texts, labels)))
    else:
        print(*pickle.loads(Path(sys.argv[2]).read_bytes()).predict(texts), sep="\n")
