"""Tables about a corpus."""

from collections.abc import Iterator

import numpy as np

from callclass.core.arrays import Ints, Keys, look_up, owners, pick, positions_of, run_blocks
from callclass.core.frozen import frozen
from callclass.core.hashing import distinct, sequence_keys
from callclass.data.calls import Calls
from callclass.data.labels import Labels
from callclass.data.masking import CallIds, masked
from callclass.evaluation.bags import BagLabels
from callclass.evaluation.outcomes import Metrics, Result, share
from callclass.features.bag_keys import bag_keys
from callclass.features.selection import term_scores
from callclass.features.vocabulary import Vocabulary
from callclass.text.masks import placeholder
from callclass.text.recipe import Recipe
from callclass.text.terms import Terms
from callclass.text.tokens import Tokens

_NGRAM_NAMES = ("unigram", "bigram", "trigram")
_TOKENS_AT_ONCE = 1 << 19


@frozen
class _Texts:
    calls: Calls  # distinct
    call_of_row: Ints
    tokens: Tokens

    @staticmethod
    def of(rows: Calls, recipe: Recipe) -> "_Texts":
        calls, call_of_row = rows.distinct()
        tokens = calls.tokens(recipe)
        words = [word if word != "?" else "" for word in tokens.words]
        return _Texts(calls, call_of_row, tokens.renamed(words))

    def word_uses(self) -> Ints:
        uses, repeats = np.zeros(len(self.tokens.words)), np.bincount(self.call_of_row)
        for rows, tokens in self._blocks():
            uses += np.bincount(tokens.ids, repeats[rows][owners(tokens.offsets)], len(uses))
        return uses.astype(np.int64)

    def ngram_types(self, longest: int) -> list[int]:
        found: list[list[Keys]] = [[] for _ in range(longest)]
        for _, tokens in self._blocks():
            terms = Terms.of(tokens, longest, extras=False)
            for key_blocks, ngrams in zip(found, terms.ngrams, strict=True):
                keys = sequence_keys(ngrams.ids)
                key_blocks.append(keys[distinct(keys)[0]])
        return [len(distinct(np.concatenate(key_blocks))[0]) for key_blocks in found]

    def _blocks(self) -> Iterator[tuple[slice, Tokens]]:
        for rows in run_blocks(self.tokens.offsets, _TOKENS_AT_ONCE):
            yield rows, self.tokens.take(np.arange(rows.start, rows.stop))

    def bags(self) -> Keys:
        return bag_keys(self.calls)[self.call_of_row]


def corpus_summary(calls: Calls, recipe: Recipe, labels: Labels, against: Calls | None) -> Metrics:
    texts = _Texts.of(calls, recipe)
    bags = texts.bags()
    rows, words = len(texts.call_of_row), int(texts.word_uses().sum())
    metrics: Metrics = {"utterances": rows, "distinct_utterances": len(texts.calls)}
    if labels.names:
        metrics["classes"] = len(labels.names)
    if labels.is_multi_label:
        metrics["label_lists"] = labels.set_count
        metrics["labels_per_row"] = float(labels.counts().sum() / (labels.ids >= 0).sum())
    metrics |= {"words": words, "words_per_utterance": words / rows}
    for name, types in zip(_NGRAM_NAMES, texts.ngram_types(len(_NGRAM_NAMES)), strict=True):
        metrics[f"{name}_types"] = types
    metrics["bags"] = len(distinct(bags[bags != 0])[0])
    if labels.names:
        labelled = labels.ids >= 0
        counted = BagLabels.of(bags[labelled], labels.ids[labelled])
        metrics["ambiguous_bags"] = int(counted.ambiguous().sum())
        metrics["ambiguous_bag_rows"] = int(counted.ambiguous()[counted.bag_of_row].sum())
    if against is not None:
        metrics |= _overlap(texts, bags, _Texts.of(against, recipe))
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


def term_ranking(
    rows: Calls,
    call_ids: CallIds,
    recipe: Recipe,
    labels: Labels,
    rank: str | None,
    top: int | None,
) -> Result:
    calls, call_of_row = rows.distinct()
    calls = masked(recipe, calls, call_ids, placeholder)
    terms = calls.terms(recipe).without_extras(recipe.ngrams or 1)
    vocabulary = Vocabulary.of(terms)
    counts = vocabulary.counts(terms)[call_of_row]
    ones = np.ones(len(call_of_row))
    holders = np.bincount(counts.indices, minlength=len(vocabulary))
    ids = np.maximum(labels.ids, 0)
    columns = {"count": np.rint(counts.T @ ones).astype(np.int64), "rows": holders}
    columns["tfidf"] = term_scores(counts, ids, ones, 1, "tfidf")
    if_labelled = ones * (labels.ids >= 0)
    for method in ("chi2", "chi2-avg") if labels.names else ():
        columns[method] = term_scores(counts, ids, if_labelled, labels.set_count, method)
    order = np.lexsort((-holders, -columns[rank or ("chi2" if labels.names else "count")]))[:top]
    return {
        "term": pick(vocabulary.names(), order),
        **{name.replace("-", "_"): values[order].tolist() for name, values in columns.items()},
    }
