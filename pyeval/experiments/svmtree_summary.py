"""Summarize the experiment's runs as means, paired differences and a chart."""

import io

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pyeval.experiments.svmtree_experiment import MODELS, PROTOCOLS, RANDOM_SHARES
from pyeval.model_selection.fold_variance import FoldDesign, compute_corrected_test
from pyeval.plotting.canvas import get_literal_properties

_MEASURES = {"accuracy": "Accuracy", "kappa": "Kappa", "macro_f1": "Macro F1"}
_PAIRS = [
    ("paper's tree", "complete"),
    ("paper's tree", "complete, shuffled"),
    ("paper's tree", "one-vs-rest"),
    ("default tree", "one-vs-rest"),
]
# Okabe and Ito's colours, and a marker each, so that the lines can be told apart in grey too.
_STYLES = [("#999999", "s:"), ("#E69F00", "D:"), ("#D55E00", "^-"), ("#0072B2", "o-"), ("#009E73", "x--")]


def compute_paired_differences(runs: pd.DataFrame) -> pd.DataFrame:
    """Return first model minus second, with a 95% interval over the seeds, by random share and overall."""
    # The shares of one seed are nested samples, so they are averaged and count as one observation.
    groups = pd.concat([runs, runs.assign(random_share="all")]).groupby(
        ["protocol", "random_share"], sort=False
    )
    records = []
    for (protocol, random_share), group in groups:
        by_seed = group.groupby(["model", "seed"])[list(_MEASURES)].mean()
        design = FoldDesign(group["n_test"].sum() / group["n_train"].sum(), min_class_size=1)
        for first, second in _PAIRS:
            for measure, values in (by_seed.loc[first] - by_seed.loc[second]).items():
                # Without training values or a finite range, this is Nadeau and Bengio's test alone.
                test = compute_corrected_test(values.to_numpy(), np.empty(0), design, np.inf, 0.95)
                limit = 2 if measure == "kappa" else 1
                low, high = np.clip([test.low, test.high], -limit, limit)
                records.append((protocol, random_share, first, second, measure, test.estimate, low, high))
    columns = ["protocol", "random_share", "first", "second", "measure", "difference", "low", "high"]
    return pd.DataFrame(records, columns=columns)


def format_summary(runs: pd.DataFrame, differences: pd.DataFrame) -> str:
    """Format each protocol's means over all random shares and seeds, and its differences, in percent."""
    sections = []
    for protocol in PROTOCOLS:
        by_model = runs[runs["protocol"] == protocol].groupby("model", sort=False)
        means = (100 * by_model[list(_MEASURES)].mean()).rename(columns=_MEASURES)
        means[["Fit, ms", "Predict, ms"]] = 1000 * by_model[["fit_seconds", "predict_seconds"]].mean()
        columns: dict[str, dict[str, str]] = {}
        overall = differences[(differences["protocol"] == protocol) & (differences["random_share"] == "all")]
        for row in overall.itertuples():
            interval = "no interval" if pd.isna(row.low) else f"{100 * row.low:+.2f}, {100 * row.high:+.2f}"
            cells = columns.setdefault(_MEASURES[row.measure], {})
            cells[f"{row.first} - {row.second}"] = f"{100 * row.difference:+.2f} ({interval})"
        sections += [
            f"{protocol.capitalize()}: means over all shares and {_format_seed_count(runs)}, measures in %",
            means.rename_axis(None).to_string(float_format="{:.2f}".format),
            "Paired differences in points, with 95% intervals",
            pd.DataFrame(columns).to_string(),
        ]
    return "\n\n".join(sections) + "\n"


def render_accuracy_chart(runs: pd.DataFrame, title: str) -> bytes:
    """Render the paper's chart as a PNG, with a panel for each protocol."""
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    panels = figure.subplots(1, len(PROTOCOLS), sharey=True)
    accuracy = 100 * runs.groupby(["protocol", "model", "random_share"])["accuracy"].mean()
    for ax, protocol in zip(panels, PROTOCOLS, strict=True):
        for model, (color, style) in zip(MODELS, _STYLES, strict=True):
            ax.plot(accuracy[protocol, model], style, color=color, markersize=4, label=model)
        ax.set(title=protocol.capitalize(), xlabel="Random share (%)", xticks=RANDOM_SHARES)
        ax.grid(alpha=0.25)
    panels[0].set_ylabel(f"Accuracy (%), mean of {_format_seed_count(runs)}")
    figure.suptitle(title, **get_literal_properties(title))
    figure.legend(handles=panels[0].lines, loc="outside lower center", ncols=len(MODELS), frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130)
    return image.getvalue()


def _format_seed_count(runs: pd.DataFrame) -> str:
    seed_count = runs["seed"].nunique()
    return f"{seed_count} seeds" if seed_count > 1 else "1 seed"
