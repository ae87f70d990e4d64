"""A class tally as the data of a heat map."""

import numpy as np

from pyeval.core.arrays import Array, suppress_float_warnings
from pyeval.core.class_tally import ClassTally
from pyeval.core.errors import check_choice
from pyeval.formatting.r_numbers import format_label
from pyeval.plotting.chart import HeatMap

_MAX_DRAWN_CLASSES = 500
_SELECTED_CLASS_COUNT = 20


@suppress_float_warnings
def build_confusion_heat_map(
    tally: ClassTally,
    title: str,
    axis_titles: tuple[str, str],
    normalize: str | None = None,
    max_class_count: int = _MAX_DRAWN_CLASSES,
) -> HeatMap:
    """Return the cells of `tally`, or their proportions of each "reference" class, "prediction" or "all".

    Past `max_class_count` classes, it keeps only the classes of the largest confusions, and says so.
    """
    classes = np.arange(len(tally.levels))
    if len(classes) > max_class_count:
        classes = _select_confused_classes(tally)
        title = f"{title}: the {len(classes)} most confused of {len(tally.levels):,} classes"
    positions = np.full(len(tally.levels), -1)
    positions[classes] = np.arange(len(classes))
    rows, columns = positions[tally.predicted], positions[tally.reference]
    is_selected = (rows >= 0) & (columns >= 0)
    values = np.zeros((len(classes), len(classes)))
    values[rows[is_selected], columns[is_selected]] = tally.weights[is_selected]
    quantity = "Rows" if tally.sampling.row_count in (None, tally.total) else "Weight"
    if normalize is not None:
        counts = tally.counts
        totals = {
            "reference": counts.positives[classes],
            "prediction": (counts.tp + counts.fp)[classes, None],
            "all": tally.total,
        }
        check_choice("normalize", normalize, totals)
        values /= totals[normalize]
        quantity = "Proportion of all rows" if normalize == "all" else f"Proportion of the {normalize} class"
    names = [format_label(tally.levels[index]) for index in classes]
    return HeatMap(title, values, names, *axis_titles, quantity, is_percent=normalize is not None)


def _select_confused_classes(tally: ClassTally) -> Array:
    """Return the classes of the largest off-diagonal cells, with the two of each cell next to each other."""
    cells = np.lexsort((-tally.weights, tally.predicted == tally.reference))
    classes = np.column_stack([tally.reference[cells], tally.predicted[cells]]).ravel()
    first_positions = np.unique(classes, return_index=True)[1]
    return classes[np.sort(first_positions)[:_SELECTED_CLASS_COUNT]]
