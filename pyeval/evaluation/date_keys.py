"""The chronological order of group keys that spell dates or periods."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress

from pyeval.core.labels import Label, sort_labels

# A year followed by a month, week, quarter or half, which also begins every ISO date.
_YEAR_FIRST = re.compile(r"[12][0-9]{3}(?:[-/.年]|[-/ ]?[HMQW])[0-9]{1,2}(?![0-9])", re.IGNORECASE)
# The formats in which spreadsheets write dates and months.
_OTHER_FORMATS = (
    "%m/%d/%Y",
    "%d/%m/%Y",
    "%d.%m.%Y",
    "%d-%b-%Y",
    "%m/%Y",
    "%b %Y",
    "%B %Y",
    "%b-%y",
    "%b",
    "%B",
)


def sort_dates(values: Iterable[Label]) -> list[Label] | None:
    """Return `values` in chronological order, or None unless all are dates whose order is unambiguous.

    >>> sort_dates(["2026-10", "2026-2"]), sort_dates(["1/13/2026", "12/1/2025"]), sort_dates(["a", "b"])
    (['2026-2', '2026-10'], ['12/1/2025', '1/13/2026'], None)
    """
    labels = sort_labels(values)
    if not all(isinstance(label, str) for label in labels):
        return None
    if all(_YEAR_FIRST.match(str(label)) for label in labels):
        return sorted(labels, key=_list_date_fields)
    orders = set()
    for date_format in _OTHER_FORMATS:
        with suppress(ValueError):
            orders.add(tuple(sorted(labels, key=lambda label: time.strptime(str(label), date_format))))
    return list(orders.pop()) if len(orders) == 1 else None


def _list_date_fields(label: Label) -> list[int]:
    # The fields up to the seconds. The sort is stable, so the text of any fraction breaks ties.
    return list(map(int, re.findall("[0-9]{1,4}", str(label))[:6]))
