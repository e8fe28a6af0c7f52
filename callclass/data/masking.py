"""Keep callers' numbers and addresses out of whatever is learnt from their calls."""

from callclass.data.calls import Calls
from callclass.text.private import as_shapes, private_parts, public_parts
from callclass.text.recipe import Recipe


def masked(recipe: Recipe, *blocks: Calls) -> list[Calls]:
    """Each block, with only the shape left of what few of all their texts quote."""
    texts = [calls.as_texts() for calls in blocks]
    found = list(zip(texts, map(private_parts, texts), strict=True))
    public = public_parts((own[row], parts) for own, rows in found for row, parts in rows.items())
    changes = [
        {row: as_shapes(own[row], public) for row, parts in rows.items() if parts - public}
        for own, rows in found
    ]
    return [
        calls.reworded(own, recipe) if own else calls
        for calls, own in zip(blocks, changes, strict=True)
    ]
