"""What `train`, `compare` and `audit` are told about fitting, apart from the algorithm."""

from dataclasses import dataclass

from callclass.errors import UsageError

SELECTIONS = ("chi2", "chi2-avg", "tfidf")


@dataclass(frozen=True)
class TrainingOptions:
    select: str | None = None
    top: int | None = None
    weight_column: str | None = None
    balance: bool = False
    unlabelled: str | None = None
    encoder: str | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if bool(self.select) != bool(self.top):
            raise UsageError("--select and --top go together, as in --select chi2 --top 50")
