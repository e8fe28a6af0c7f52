"""Learn a model from labelled calls, and from a pool of unlabelled ones if there is one."""

from dataclasses import replace

from callclass.core.errors import CallclassError
from callclass.core.feedback import listed, note
from callclass.core.parallel import one_blas_thread
from callclass.data.calls import Calls
from callclass.data.dataset import Dataset
from callclass.learning.options import TrainingOptions
from callclass.learning.trainer import Trainer
from callclass.model.model import Model


@one_blas_thread()
def train(dataset: Dataset, options: TrainingOptions, pool: Calls | None = None) -> Model:
    if not len(dataset.calls.words().ids):
        raise CallclassError("every text is empty, so there is nothing to learn from")
    if pool is None:
        trainer = Trainer(dataset, options)
        if wordless := trainer.wordless_classes():
            note(f"no example of {listed(wordless)} has a word left to learn from")
        return trainer.model()
    from callclass.learning.pool import with_guesses

    widened = with_guesses(dataset, pool, options)
    model = Trainer(widened, options).model()
    if widened is dataset:
        return model
    pool_rows = round(float(widened.targets[len(dataset) :].sum()))
    facts = {**model.facts, "rows": len(dataset), "pool_rows": pool_rows}
    return replace(model, class_rows=dataset.class_rows(), facts=facts)
