import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import special, stats
from sklearn import metrics

from pyeval import evaluate
from pyeval.cli import main


@pytest.fixture(scope="module")
def rows():
    """Return two equally good models, and a third that is as good except in segment "c"."""
    rng = np.random.default_rng(1)
    y, segment = rng.integers(2, size=1500), rng.choice(list("abc"), 1500, p=[0.5, 0.4, 0.1])
    rows = pd.DataFrame({"y": y, "segment": segment, "one": 1, "count": 2})
    for name, separation in {"old": 2, "new": 2, "broken": np.where(segment == "c", 0, 2.3)}.items():
        rows[name] = special.expit(separation * (y - 0.5) + rng.normal(size=1500))
        rows[f"{name}_label"] = (rows[name] >= 0.5).astype(int)
        rows[f"{name}_p1"], rows[f"{name}_p0"] = rows[name], 1 - rows[name]
    return rows


@pytest.fixture(scope="module")
def run_check(rows, tmp_path_factory):
    path = tmp_path_factory.mktemp("check") / "rows.parquet"
    rows.to_parquet(path)

    def run_command(arguments):
        reference = [] if "--reference" in arguments else ["--reference", "y"]
        return CliRunner().invoke(
            main, ["check", str(path), *reference, *arguments.split()], catch_exceptions=False
        )

    return run_command


@pytest.mark.parametrize(
    ("arguments", "exit_code"),
    [
        ("--scores new --require auc>=0.8", 0),
        ("--scores new --require auc>=0.8 brier<0.2 --require auc.high<0.5", 3),
        ("--scores new --cutoff 0.5 --require recall.low>0.7 lr+>2", 0),
        ("--scores new --require auc>=0.8 --weights count", 0),
        ("--scores new --require auc.low>=0.8 --weights count", 3),
        ("--scores new --require auc>=0 --reference one", 3),
        ("--scores new --baseline old --reference one", 3),
        ("--scores count --require log_loss<100", 3),
        ("--predicted new_label --require auc>=0", 3),
        ("--predicted new_label --require recall[7]>=0", 3),
        ("--scores new --baseline old --by segment", 0),
        ("--scores broken --baseline old", 0),
        ("--scores broken --baseline old --by segment", 3),
        ("--scores old broken --baseline old --by segment --margin 0.5", 0),
        ("--scores broken --baseline old --by segment --measures brier", 3),
        ("--scores new --baseline old --by segment --measures brier f1 --cutoff 0.5", 0),
        ("--scores new --baseline count --require auc>0.8", 0),
        ("--scores new --baseline old --by y", 0),
        ("--predicted broken_label --baseline old_label --by segment", 3),
        ("--predicted broken_label --baseline old_label --by segment --margin 0.4", 0),
        ("--class-scores broken_p* --baseline old_p* --by segment", 3),
        ("--class-scores new_p* --baseline old_label --by segment", 0),
        ("--scores new --baseline absent", 1),
    ],
)
def test_exit_code_follows_verdicts(run_check, arguments, exit_code):
    result = run_check(arguments)
    assert result.exit_code == exit_code, result.output
    assert ("PASSED" in result.stdout) == (exit_code == 0)


@pytest.mark.parametrize(
    "arguments",
    [
        *(
            f"--require {rule}"
            for rule in ("auc", "auc=0.8", "auc>=", "auc>=nan", "auc>=0.8x", "auc.mid>0", "0.8<=auc")
        ),
        *(
            f"--require {rule}"
            for rule in ("typo>=0", "ecost>=0", "kappa[1]>0", "auc>0.1,ks>2", "macro_kappa>0")
        ),
        "",
        "--require auc>0 --margin 0.1",
        "--require auc>0 --measures ks",
        "--baseline old --margin -0.1",
        "--baseline old --margin nan",
        "--baseline old --measures typo",
        "--baseline new",
    ],
)
def test_malformed_check_exits_with_usage_error(run_check, arguments):
    assert run_check(f"--scores new {arguments}").exit_code == 2


def test_json_has_values_limits_and_verdicts(run_check, rows):
    result = run_check(
        "--predicted broken_label --baseline old_label --by segment --require accuracy.low>=0.7 --format json"
    )
    contents = json.loads(result.stdout)
    rule, *tests = contents["rules"]
    expected = stats.binomtest((rows["broken_label"] == rows["y"]).sum(), len(rows))
    assert [rule["estimate"], rule["low"], rule["high"]] == pytest.approx(
        [expected.statistic, *expected.proportion_ci()]
    )
    assert (contents["passed"], rule["verdict"]) == (False, "pass")
    assert [(test["group"]["segment"], test["verdict"]) for test in tests[1:]] == [
        ("a", "pass"),
        ("b", "pass"),
        ("c", "fail"),
    ]


def test_saved_evaluation_is_checked(rows, tmp_path):
    evaluate(rows, "y", scores=["old", "broken"], by="segment").save(path := tmp_path / "saved.pyeval")
    for baseline, exit_code in (("old", 3), ("absent", 1)):
        assert CliRunner().invoke(main, ["check", str(path), "--baseline", baseline]).exit_code == exit_code


def test_rule_of_many_classes_is_macro_average_or_one_class():
    rows = pd.DataFrame({"y": list("aaabbc"), "label": list("aabbcc")})
    result = evaluate(rows, "y", "label").check(["f1>=0.6", "recall[b]>=0.5", "recall[b]>0.5"])
    assert result.to_frame()["estimate"].tolist() == pytest.approx(
        [metrics.f1_score(rows["y"], rows["label"], average="macro"), 0.5, 0.5]
    )
    assert result.to_frame()["verdict"].tolist() == ["pass", "pass", "fail"]
    assert not result


def test_false_alarms_are_rare_among_many_small_segments():
    rng, failure_count = np.random.default_rng(0), 0
    for _ in range(20):
        y = rng.integers(2, size=600)
        rows = pd.DataFrame(
            {
                "y": y,
                "g": np.arange(600) % 20,
                "a": y ^ (rng.random(600) < 0.3),
                "b": y ^ (rng.random(600) < 0.3),
            }
        )
        failure_count += not evaluate(rows, "y", ["a", "b"], by="g").check(baseline="a")
    assert failure_count <= 1


def test_rule_on_many_classes_names_its_average_or_class():
    rows = pd.DataFrame({"y": list("aabbcc"), "p": list("abbbcc")})
    result = evaluate(rows, "y", predicted="p").check(require=["f1>=0.5", "f1[a]>=0.5"])
    assert [verdict.measure for verdict in result.verdicts] == ["macro_f1", "f1[a]"]
