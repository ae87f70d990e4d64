"""Print the tables of docs/measures.md from the registry: python scripts/measure_table.py"""

from pyeval.measures.lookup import list_measures
from pyeval.measures.registry import Measure

_SECTIONS = {
    "One class against the rest": ("class",),
    "The whole table": ("table", "ordinal"),
    "Scores, in one number": ("summary",),
    "A matrix of class scores": ("matrix",),
    "Scores, as a curve": ("cutoff", "curve"),
}


def _row(measure: Measure) -> str:
    aliases = ", ".join(f"`{alias}`" for alias in measure.aliases)
    options = ", ".join(f"`{name}={default!r}`" for name, default in measure.options.items())
    definition = f"{measure.label}: {measure.definition}".replace("|", r"\|")
    definition += f". Options: {options}" if options else ""
    bounds = " to ".join(f"{bound:.3g}" for bound in measure.bounds).replace("inf", "∞")
    return f"| `{measure.name}` | {aliases} | {definition} | {bounds} | {measure.better or ''} |"


def measure_tables() -> str:
    head = "| Name | Also | Definition | Range | Better |\n|---|---|---|---|---|"
    return "\n\n".join(
        "\n".join([f"## {title}\n", head, *map(_row, list_measures(*kinds))])
        for title, kinds in _SECTIONS.items()
    )


if __name__ == "__main__":
    print(measure_tables())
