"""One run of the benchmarks: which workloads it covers, and the fits that its suites share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from . import datasets
from .contenders import Contender, gradient_boosters
from .timing import Run, Time, train

ROUNDS = 200
TWO_CLASS = ["h10k", "h1m", "c100k", "c1m", "wide", "magic04", "higgs_7500", "electricity"]


@dataclass
class Session:
    """What the command line asked for."""

    folder: Path | None = None
    only: list[str] | None = None
    _boosters: dict[tuple[str, int], dict[str, Run]] = field(default_factory=dict)

    def wants(self, name: str) -> bool:
        return not self.only or name in self.only

    def workloads(self, names: Iterable[str]) -> Iterator[str]:
        """Those that were asked for. Without a data folder, only the synthetic ones."""
        return (n for n in names if self.wants(n) and (self.folder or n in datasets.SYNTHETIC))

    def load(self, name: str) -> datasets.Data:
        return datasets.load(name, self.folder)

    def train(
        self, name: str, contenders: Iterable[Contender], rounds: int = ROUNDS
    ) -> dict[str, Run]:
        return {each.name: train(each, *self.load(name), rounds) for each in contenders}

    def gradient_boosters(self, name: str, depth: int = 1) -> dict[str, Run]:
        """LightGBM, XGBoost and CatBoost, trained once for all the suites that compare to them."""
        if (name, depth) not in self._boosters:
            self._boosters[name, depth] = self.train(name, gradient_boosters(depth))
        return self._boosters[name, depth]


def fit_times(runs: dict[str, Run]) -> dict[str, Time]:
    return {name: run.time for name, run in runs.items()}
