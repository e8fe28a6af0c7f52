"""Tables about a model."""

from callclass.arrays import pick, places_in_groups
from callclass.errors import CallclassError
from callclass.evaluation.distribution import class_distribution
from callclass.evaluation.outcomes import Result, metric_table
from callclass.model.explanation import strongest_terms
from callclass.model.model import Model, sound_arithmetic


@sound_arithmetic()
def describe(model: Model, table: str, top: int) -> Result:
    vocabulary = model.featuriser.vocabulary
    if table == "classes":
        return class_distribution(model.labels, model.class_rows)
    if table == "terms":
        classes, columns, strengths = strongest_terms(model, top)
        return {
            "label": list(pick(model.labels, classes)),
            "rank": (places_in_groups(classes) + 1).tolist(),
            "term": list(pick(vocabulary.names(), columns)),
            "weight": strengths.tolist(),
        }
    if table == "rules":
        rules = model.classifier.rules(vocabulary.names(), model.labels)
        if rules is None:
            name = model.settings.algorithm.name
            raise CallclassError(f"a {name} model has no rules; try --table terms")
        return rules
    encoder = {}
    if model.featuriser.encoder:
        identity = model.featuriser.encoder.identity
        encoder = {
            "encoder": identity.location.name,
            "encoder_weights": identity.location.weights,
            "encoder_digest": identity.digest,
        }
    return metric_table(
        {
            "algorithm": model.settings.algorithm.name,
            "parameters": " ".join(f"{k}={v}" for k, v in model.settings.flat().items()),
            "recipe": str(model.featuriser.extractor.recipe),
            "classes": len(model.labels),
            "terms": len(vocabulary),
            **encoder,
            **model.classifier.facts(),
            **model.facts,
        }
    )
