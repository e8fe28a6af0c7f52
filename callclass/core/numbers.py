"""How a result's numbers are spelt."""

import math


class Tiny(float):
    """A number such as a p-value, which four decimals could round to nothing."""


def spelt(number: float) -> str:
    """Four decimals, or nothing if it is undefined."""
    if isinstance(number, Tiny) and 0 < number < 0.001:
        return f"{number:.2e}"
    return f"{number:z.4f}" if math.isfinite(number) else ""
