"""Tables about a model."""

import numpy as np

from callclass.core.arrays import pick, places_in_groups
from callclass.core.errors import CallclassError
from callclass.evaluation.classes import class_distribution
from callclass.evaluation.outcomes import Result, metric_table
from callclass.model.explanation import strongest_terms
from callclass.model.model import Model
from callclass.text.masks import hidden_terms


def describe(model: Model, table: str, top: int) -> Result:
    scorer = model.predictor.scorer
    if table == "classes":
        return class_distribution(model.names, np.array(model.label_rows))
    if table == "label-map":
        return {"from": [*model.label_map], "to": [*model.label_map.values()]}
    if table == "terms":
        labels, columns, strengths = strongest_terms(scorer, top)
        return {
            "label": pick(model.names, labels),
            "rank": (places_in_groups(labels) + 1).tolist(),
            "term": hidden_terms(pick(scorer.featuriser.vocabulary.names(), columns)),
            "weight": strengths.tolist(),
        }
    if table == "rules":
        names = pick(model.names, scorer.head.label_of_class)
        rules = scorer.classifier.rules(hidden_terms(scorer.featuriser.column_names()), names)
        if rules is None:
            raise CallclassError(f"{model.facts['algorithm']} has no rules; try the terms table")
        return rules
    parts, out_of_scope = model.parts, model.out_of_scope
    facts = {
        **dict.fromkeys(["algorithm", "parameters"]),  # they come first
        "recipe": str(scorer.featuriser.recipe),
        "classes": len(model.names),
        **model.predictor.facts(),
        "speaker": parts.speaker,
        "alternatives": parts.alternatives,
        "context_column": " ".join(parts.context_column) or None,
        **model.facts,
        "out_of_scope": None if out_of_scope is None else model.names[out_of_scope],
        "threshold": model.accept,
        "digest": model.digest,
    }
    return metric_table({name: value for name, value in facts.items() if value is not None})
