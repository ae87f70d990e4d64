"""Measure the coverage of each 95% interval: python -m benchmarks.interval_coverage [PART...]

Each part prints a Markdown table over its simulated settings. Samples with NaN limits are counted separately.
"""

import argparse
from collections import defaultdict

import numpy as np

from benchmarks.simulations import designs, scores, tables, widths
from benchmarks.simulations.outcome import Outcome

# Each part's simulation, and its default number of samples per setting.
PARTS = {
    "two-classes": (tables.simulate_two_classes, 10_000),
    "many-classes": (tables.simulate_many_classes, 2000),
    "scores": (scores.simulate_summaries, 2000),
    "bootstrap": (scores.simulate_bootstrap, 600),
    "designs": (designs.simulate_designs, 2000),
}


def print_coverage(outcomes: list[Outcome], shows_settings: bool) -> None:
    outcomes_by_name = defaultdict(list)
    for outcome in outcomes:
        outcomes_by_name[outcome.name].append(outcome)
    print("| Interval | Settings | Lowest | Median | Most NaN |\n|---|---:|---:|---:|---:|")
    for name, group in outcomes_by_name.items():
        coverages = [100 * outcome.coverage for outcome in group]
        nan_rate = 100 * max(outcome.nan_rate for outcome in group)
        print(
            f"| {name} | {len(group)} | {min(coverages):.1f} | {np.median(coverages):.1f} | {nan_rate:.1f} |"
        )
        for outcome in sorted(group, key=lambda outcome: outcome.coverage)[: 4 * shows_settings]:
            if outcome.coverage < 0.935:
                print(f"    {outcome.setting}: {outcome.coverage:.1%}, truth below {outcome.below_rate:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*PARTS, "widths"], help="by default, all")
    parser.add_argument("--samples", type=int, help="samples per setting")
    parser.add_argument("--settings", action="store_true", help="list the settings with the lowest coverage")
    arguments = parser.parse_args()
    for part in arguments.parts or [*PARTS, "widths"]:
        print(f"\n## {part}\n", flush=True)
        if part == "widths":
            widths.print_widths()
        else:
            simulate, sample_count = PARTS[part]
            outcomes = simulate(arguments.samples or sample_count, np.random.default_rng(0))
            print_coverage(list(outcomes), arguments.settings)


if __name__ == "__main__":
    main()
