"""Tables about a corpus."""

from dataclasses import dataclass

import numpy as np

from callclass.arrays import Ints, Keys, look_up, owners, pick, positions_of
from callclass.errors import CallclassError
from callclass.evaluation.bags import BagLabels
from callclass.evaluation.distribution import class_distribution
from callclass.evaluation.outcomes import Metrics, Result, metric_table, share
from callclass.features.bags import bag_keys
from callclass.features.selection import term_scores
from callclass.features.terms import Terms
from callclass.features.vocabulary import Vocabulary
from callclass.hashing import distinct, sequence_keys
from callclass.model.extractor import Extractor, Utterances
from callclass.model.featuriser import raw_tokens
from callclass.streams.source import Source
from callclass.streams.table import read_table
from callclass.streams.writer import Destination, write_table
from callclass.text.labels import Labels
from callclass.text.options import TextOptions
from callclass.text.tokens import Tokens
from callclass.workflows.corpus import checked_labels
from callclass.workflows.recipes import Wishes
from callclass.workflows.stages import read_utterances, table_arrival, utterance_fields

_NGRAM_NAMES = ("unigram", "bigram", "trigram")


@dataclass(frozen=True)
class _Texts:
    utterances: Utterances  # distinct
    said: Ints
    tokens: Tokens

    @staticmethod
    def of(rows: Utterances, extractor: Extractor) -> "_Texts":
        utterances, said = rows.distinct()
        tokens = extractor.tokens(utterances)
        return _Texts(
            utterances, said, tokens.renamed([w if w != "?" else "" for w in tokens.words])
        )

    def word_uses(self) -> Ints:
        repeats = np.bincount(self.said)[owners(self.tokens.offsets)]
        return np.bincount(self.tokens.ids, repeats, len(self.tokens.words)).astype(np.int64)

    def bags(self) -> Keys:
        return bag_keys(raw_tokens(self.utterances))[self.said]


def stats(
    source: Source,
    destination: Destination,
    options: TextOptions,
    *,
    table_name: str,
    against: str | None,
    rank: str | None,
    top: int | None,
) -> None:
    wishes = Wishes.of(options)
    needs_labels = table_name == "classes" or (rank or "").startswith("chi2")
    fields = utterance_fields(source, needs_text=table_name == "summary")
    table = read_table(source, [*fields, source.label(optional=not needs_labels)])
    if not len(table):
        raise CallclassError(f"{table.name}: there are no rows")
    arrived = table_arrival(table, source)
    extractor = wishes.extractor(1, arrived.utterances.stage, arrived.recipe)
    labels = checked_labels(table, source)
    if needs_labels:
        labels.labelled_rows(table.name)
    if table_name == "classes":
        result = class_distribution(labels.names, np.bincount(labels.ids[labels.ids >= 0]))
    elif table_name == "terms":
        result = _term_ranking(arrived.utterances, extractor, labels, rank, top)
    else:
        texts = _Texts.of(arrived.utterances, extractor)
        bags = texts.bags()
        metrics = _summary(texts, bags, labels)
        if against:
            others, other = read_utterances(source.side_file(against), extractor, "the input")
            if not len(other):
                raise CallclassError(f"{other.name}: there are no rows")
            metrics |= _overlap(texts, bags, _Texts.of(others, extractor))
        result = metric_table(metrics)
    write_table(destination, result, table.format)


def _summary(texts: _Texts, bags: Keys, labels: Labels) -> Metrics:
    rows, words = len(texts.said), int(texts.word_uses().sum())
    metrics: Metrics = {"utterances": rows, "distinct_utterances": len(texts.utterances)}
    if labels.names:
        metrics["classes"] = len(labels.names)
    metrics |= {"words": words, "words_per_utterance": words / rows}
    for name, grams in zip(
        _NGRAM_NAMES, Terms.of(texts.tokens, 3, extras=False).grams, strict=True
    ):
        metrics[f"{name}_types"] = len(distinct(sequence_keys(grams.ids))[0])
    metrics["bags"] = len(distinct(bags[bags != 0])[0])
    if labels.names:
        labelled = labels.ids >= 0
        counted = BagLabels.of(bags[labelled], labels.ids[labelled])
        metrics["ambiguous_bags"] = int(counted.ambiguous().sum())
        metrics["ambiguous_bag_rows"] = int(counted.ambiguous()[counted.bag_of_row].sum())
    return metrics


def _overlap(texts: _Texts, bags: Keys, training: _Texts) -> Metrics:
    seen_words = pick(training.tokens.words, np.flatnonzero(training.word_uses()))
    uses = texts.word_uses()
    unseen = (look_up(positions_of(seen_words), texts.tokens.words) < 0) & (uses > 0)
    return {
        "bags_seen_share": float((np.isin(bags, training.bags()) & (bags != 0)).mean()),
        "words_unseen_share": share(uses[unseen].sum(), uses.sum()),
        "word_types_unseen_share": share(unseen.sum(), int(np.count_nonzero(uses))),
    }


def _term_ranking(
    rows: Utterances, extractor: Extractor, labels: Labels, rank: str | None, top: int | None
) -> Result:
    utterances, said = rows.distinct()
    terms = extractor.terms(utterances, extras=False)
    vocabulary = Vocabulary.of(terms)
    counts = vocabulary.counts(terms)[said]
    ones = np.ones(len(said))
    holders = np.bincount(counts.indices, minlength=len(vocabulary))
    ids = np.maximum(labels.ids, 0)
    measures = {"count": np.rint(counts.T @ ones).astype(np.int64), "rows": holders}
    scores = {"tfidf": term_scores(counts, ids, ones, 1, "tfidf")}
    for method in ("chi2", "chi2-avg") if labels.names else ():
        scores[method] = term_scores(
            counts, ids, ones * (labels.ids >= 0), len(labels.names), method
        )
    columns = {**measures, **scores}
    order = np.lexsort((-holders, -columns[rank or ("chi2" if labels.names else "count")]))[:top]
    return {
        "term": list(pick(vocabulary.names(), order)),
        **{name.replace("-", "_"): values[order].tolist() for name, values in columns.items()},
    }
