"""The README's chart, drawn from saved results."""

from pathlib import Path

from .contenders import THREADS, US
from .report import duration, figure
from .session import ROUNDS
from .suites.stumps import BATCH, TRAINING

# Seconds by table, row and library.
Results = dict[str, dict[str, dict[str, float]]]

WORKLOAD = "c1m"
CAPTION = (
    f"Longer bars are faster. 1,000,000 rows, 50 features, {THREADS} threads. "
    "The three other AdaBoosts' times are scaled up from fewer rounds."
)
PANELS = {TRAINING: f"Training {ROUNDS} stumps", BATCH: "Predicting"}


def draw(results: Results, path: Path) -> None:
    """A bar per library, as long as it is fast."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    canvas = Figure(figsize=(9, 2.9), layout="constrained")
    for axes, (table, title) in zip(canvas.subplots(1, 2), PANELS.items(), strict=True):
        if WORKLOAD not in results.get(table, {}):
            raise SystemExit(f"The chart needs the suites stumps and prediction on {WORKLOAD}.")
        times = dict(sorted(results[table][WORKLOAD].items(), key=lambda item: item[1]))
        bars = axes.barh(
            ["adaboost_cpp" if name == US else name for name in times],
            [times[US] / seconds for seconds in times.values()],
            color=["#0969da" if name == US else "#8c959f" for name in times],
        )
        labels = [
            duration(seconds)
            + ("" if name == US else f"  ({figure(seconds / times[US])}x as long)")
            for name, seconds in times.items()
        ]
        axes.bar_label(bars, labels, padding=4)
        axes.set_title(title, loc="left", fontweight="bold")
        axes.set(xticks=[], ylim=(len(results[TRAINING][WORKLOAD]) - 0.4, -0.6))
        axes.margins(x=0.25)
        axes.tick_params(left=False)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    canvas.supxlabel(CAPTION, fontsize="small")
    with rc_context({"svg.hashsalt": "chart"}):  # the same results give the same file
        canvas.savefig(path, metadata={"Date": None})
