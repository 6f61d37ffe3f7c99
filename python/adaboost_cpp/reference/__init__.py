"""The algorithms in plain NumPy, by brute force, to be read beside a textbook.

This is what ``backend="reference"`` runs. It shares no code with the C++ engine, so the two check
each other. Start with `boosting`, then one file of `rules`, then `tree`.
"""

from .additive import BinnedRows as binned_rows
from .additive import TermBooster as term_booster
from .additive import bin_borders
from .bagging import bag, draw
from .boosting import boost, replay
from .folds import row_groups
from .prediction import Predictor as predictor
from .prediction import staged_medians, weighted_medians
from .refitting import refit
from .rules.samme_r import share_votes
from .validation import mean_loss

__all__ = [
    "bag",
    "bin_borders",
    "binned_rows",
    "boost",
    "draw",
    "mean_loss",
    "predictor",
    "refit",
    "replay",
    "row_groups",
    "share_votes",
    "staged_medians",
    "term_booster",
    "weighted_medians",
]
