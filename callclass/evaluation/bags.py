"""The first paper's check for inconsistent labels: one bag of words under several."""

from dataclasses import dataclass

import numpy as np

from callclass.arrays import Bools, Ints, Keys, best_in_groups


@dataclass(frozen=True)
class BagLabels:
    """How often each bag has each label. An entry is one such pair."""

    keys: Keys  # of the bags
    bag_of_row: Ints
    entry_of_row: Ints
    entry_bags: Ints
    entry_labels: Ints
    entry_rows: Ints

    @staticmethod
    def of(row_keys: Keys, labels: Ints) -> "BagLabels":
        keys, bags = np.unique(row_keys, return_inverse=True)
        width = int(labels.max(initial=0)) + 1
        pairs, entries, counts = np.unique(
            bags * width + labels, return_inverse=True, return_counts=True
        )
        return BagLabels(keys, bags, entries, *np.divmod(pairs, width), counts)

    def ambiguous(self) -> Bools:
        """For each bag. The empty bag says nothing, so its labels cannot conflict."""
        ambiguous: Bools = (np.bincount(self.entry_bags) > 1) & (self.keys != 0)
        return ambiguous

    def commonest_entries(self, most: int) -> Ints:
        return best_in_groups(self.entry_bags, self.entry_rows.astype(np.float64), most)
