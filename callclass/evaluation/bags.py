"""The first paper's check for inconsistent labels: one bag of words under several."""

import numpy as np

from callclass.core.arrays import Bools, Ints, Keys, best_in_groups
from callclass.core.frozen import frozen


@frozen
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

    def usual_labels(self) -> Ints:
        """For each row, the commonest label of its bag."""
        return self.entry_labels[self.commonest_entries(1)][self.bag_of_row]

    def outvoted_rows(self) -> Bools:
        return ~self._leading_entries()[self.entry_of_row] & self.ambiguous()[self.bag_of_row]

    def contested_rows(self) -> Bools:
        """The rows whose bag has another label at least as often as theirs."""
        tied = np.bincount(self.entry_bags, self._leading_entries()) > 1
        return self.outvoted_rows() | (tied & self.ambiguous())[self.bag_of_row]

    def _leading_entries(self) -> Bools:
        most = self.entry_rows[self.commonest_entries(1)]
        leading: Bools = self.entry_rows == most[self.entry_bags]
        return leading
