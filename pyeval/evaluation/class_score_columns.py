"""The `class_scores` argument: which columns hold each model's scores, and for which classes."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pyeval.core.errors import InputError, Parameter, format_values
from pyeval.formatting.r_numbers import format_label
from pyeval.inputs.labels import to_levels
from pyeval.io.columns import Column, ColumnType, normalize_column_name

# A pattern or the name of a column of lists, or each class's column.
type ClassScoreNames = str | Mapping[object, str | int]


class ClassScoreColumns(NamedTuple):
    """One model's columns. Until the source is read, a pattern or a column of lists has only its `name`."""

    name: str
    column_names: tuple[str, ...] = ()
    # The class of each column as text, since a batch of text labels may have been parsed as numbers.
    class_names: tuple[str, ...] = ()

    @property
    def columns(self) -> tuple[Column, ...]:
        """A column for each class, or else the column of lists, or none for a pattern."""
        if self.column_names or "*" in self.name:
            return tuple(Column(name, ColumnType.NUMBER) for name in self.column_names)
        return (Column(self.name, ColumnType.NUMBER_LIST),)

    def with_classes(self, pairs: Sequence[tuple[str, str]]) -> ClassScoreColumns:
        """Return the model with these pairs of class and column, sorted so that their order has no effect."""
        class_names, column_names = zip(*sorted(pairs), strict=True)
        for names, noun in ((class_names, "class"), (column_names, "column")):
            if len(set(names)) < max(len(names), 2):
                raise InputError(
                    t"{Parameter('class_scores', self.name)} needs two or more classes with one column "
                    t"each, but has the {noun} names {format_values(names)}. For one column, use "
                    t"{Parameter('scores')}."
                )
        return self._replace(column_names=column_names, class_names=class_names)


def parse_class_scores(argument: object) -> tuple[ClassScoreColumns, ...]:
    """Validate `class_scores`: one model, or a list of them. A mapping is named by its position."""
    items = argument if isinstance(argument, (list, tuple)) else [] if argument is None else [argument]
    models = []
    for number, item in enumerate(items, 1):
        if isinstance(item, Mapping) and item:
            class_names = map(format_label, to_levels(list(item), "class_scores"))
            model = ClassScoreColumns("class_scores" if len(items) == 1 else f"class_scores_{number}")
            models.append(model.with_classes(list(zip(class_names, map(str, item.values()), strict=True))))
        elif isinstance(item, str) and item.count("*") <= 1:
            models.append(ClassScoreColumns(item))
        else:
            raise InputError(
                t"{Parameter('class_scores', item)} is not valid. Give a pattern with one * for the class, "
                t"such as 'p_*', a dict from class to column, or the name of a column of lists."
            )
    if len(set(models)) < len(models):
        raise InputError(t"{Parameter('class_scores')} names a model twice: {list(items)}. List each once.")
    return tuple(models)


def expand_patterns(
    models: Sequence[ClassScoreColumns], header: Sequence[str], other_columns: Sequence[Column]
) -> tuple[ClassScoreColumns, ...]:
    """Return `models` with each pattern's columns. Columns that have another role match no pattern."""
    taken = {
        normalize_column_name(column.name) for column in other_columns if column.type is not ColumnType.NUMBER
    }
    remaining = [name for name in dict.fromkeys(header) if normalize_column_name(name) not in taken]
    expanded = {}
    # The longer pattern goes first, so that "p_*" leaves the columns of "p_old_*".
    for model in sorted(models, key=lambda model: -len(model.name)):
        if model.columns:
            continue
        pattern = re.compile("(.+)".join(map(re.escape, model.name.split("*"))), re.DOTALL | re.IGNORECASE)
        pairs = [(match[1], name) for name in remaining if (match := pattern.fullmatch(name.strip()))]
        if not pairs:
            raise InputError(
                t"{Parameter('class_scores', model.name)} matches no column. "
                t"The columns are {format_values(header, 50)}."
            )
        expanded[model] = model.with_classes(pairs)
        remaining = [name for name in remaining if name not in expanded[model].column_names]
    return tuple(expanded.get(model, model) for model in models)
