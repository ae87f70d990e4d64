"""The `pyeval svmtree` commands."""

import warnings
from collections import Counter
from pathlib import Path

import click
lazy import pandas as pd
lazy from sklearn.model_selection import StratifiedKFold
lazy from sklearn.pipeline import Pipeline, make_pipeline

from pyeval.cli.command import Command
from pyeval.cli.evaluation_options import add_mode_option
from pyeval.cli.options import add_file_options, create_progress_bar
from pyeval.cli.output import check_output, format_spreadsheet_csv, open_output, write_output
from pyeval.core.errors import InputError
from pyeval.io.options import ReadOptions
lazy from pyeval.cli.svmtree_corpus import convert_value_errors, load_corpus, validate_for_splitting
lazy from pyeval.cli.svmtree_prediction import generate_prediction_csv
lazy from pyeval.experiments.svmtree_experiment import MODELS, PROTOCOLS, RANDOM_SHARES, run_experiment
lazy from pyeval.experiments.svmtree_summary import (
    compute_paired_differences,
    format_summary,
    render_accuracy_chart,
)
lazy from pyeval.io.file_set import FileSource
lazy from pyeval.io.rows import iter_row_batches
lazy from pyeval.model_selection.cross_validation import resamples
lazy from svmtree import SVMTreeClassifier, load_model, save_model, text_vectorizer

_PAPER_SEED = 10001
_EXPERIMENT_FILES = ("runs.csv", "differences.csv", "accuracy.png")
_NON_CSV_SUFFIXES = {".gz", ".json", ".jsonl", ".parquet", ".tsv", ".xls", ".xlsx", ".zip"}
# `predict` holds this many rows, or as many as have this many probabilities.
_MAX_BATCH_ROW_COUNT = 5000
_MAX_BATCH_PROBABILITY_COUNT = 1_000_000

_text_option = click.option(
    "--text", default="text", show_default=True, metavar="COL", help="The column of texts."
)
_label_option = click.option(
    "--label", default="label", show_default=True, metavar="COL", help="The column of labels."
)
_seed_option = click.option(
    "--seed",
    type=click.IntRange(0, 2**31),
    default=_PAPER_SEED,
    show_default=True,
    metavar="N",
    help="Of the splits and the fits.",
)
_method_option = click.option(
    "--method",
    type=click.Choice(["similarity", "balanced", "complete"]),
    default="similarity",
    show_default=True,
    help="balanced is the paper's tree, and complete its baseline.",
)


@click.group()
def svmtree() -> None:
    """Train, apply and test the SVM tree, a text classifier.

    FILE is any file that `pyeval confusion` reads, with texts in any script. To train or test, FILE may
    also be sklearn:20newsgroups, which scikit-learn downloads.
    """


@svmtree.command("train", cls=Command)
@_text_option
@_label_option
@_method_option
@click.option(
    "-C",
    "inverse_regularization",
    type=click.FloatRange(0, min_open=True),
    default=1.0,
    show_default=True,
    metavar="X",
    help="The SVMs' C. A smaller value regularizes more.",
)
@click.option(
    "-o", "--output", type=click.Path(), default="model.svmtree", show_default=True, help="The model file."
)
@add_file_options
def train_model(
    source: FileSource,
    read_options: ReadOptions,
    na: str,
    text: str,
    label: str,
    method: str,
    inverse_regularization: float,
    output: str,
) -> None:
    """Train the tree on all rows and save the model.

    \b
    Example:
      pyeval svmtree train tickets.csv --text body --label queue -o model.svmtree
    """
    if output == "-":
        raise InputError("A model cannot go to standard output; got -o -. Name a file.")
    check_output(output, source)
    corpus = load_corpus(source, text, label, read_options, na)
    model = make_pipeline(text_vectorizer(), SVMTreeClassifier(C=inverse_regularization, method=method))
    with convert_value_errors():
        save_model(model.fit(corpus.texts, list(corpus.labels)), output)
    click.echo(
        f"Wrote {output}: {len(corpus.texts):,} texts, {len(model.classes_):,} classes,"
        f" {model[-1].n_features_in_:,} terms.",
        err=True,
    )


@svmtree.command("predict", cls=Command)
@click.argument("model_path", metavar="MODEL", type=click.Path())
@_text_option
@click.option(
    "-o",
    "--output",
    type=click.Path(allow_dash=True),
    default="-",
    help="A CSV file.  [default: standard output]",
)
@add_file_options
def predict_file(
    model_path: str, source: FileSource, read_options: ReadOptions, na: str, text: str, output: str
) -> None:
    """Classify each row of FILE with a saved model.

    The output is CSV with the columns of FILE, then predicted, then p_CLASS for each class. It has every row
    in order, whatever --na is: a missing text is classified as an empty one.

    \b
    Example:
      pyeval svmtree predict model.svmtree new.csv --text body -o predictions.csv
      pyeval report predictions.csv --reference queue --class-scores 'p_*'
    """
    if Path(output).suffix.lower() in _NON_CSV_SUFFIXES:
        raise InputError(f"The output is plain CSV; got -o {output}. Name a .csv file.")
    with convert_value_errors():
        model = load_model(model_path)
    check_output(output, source, model_path)
    if not isinstance(model, Pipeline):
        raise InputError(
            f"{model_path} has no vectorizer. Save a pipeline that starts with text_vectorizer()."
        )
    batch_size = min(_MAX_BATCH_ROW_COUNT, _MAX_BATCH_PROBABILITY_COUNT // len(model.classes_))
    batches = iter_row_batches(source, [text], read_options, batch_size)
    with open_output(output) as file:
        file.writelines(generate_prediction_csv(model, batches, text))


@svmtree.command("evaluate", cls=Command)
@_text_option
@_label_option
@_seed_option
@_method_option
@click.option(
    "--folds",
    type=click.IntRange(2),
    metavar="N",
    default=5,
    show_default=True,
    help="Stratified and shuffled.",
)
@click.option("--positive", metavar="LABEL", help="The positive class, where there are two.")
@add_mode_option
@add_file_options
def cross_validate(
    source: FileSource,
    read_options: ReadOptions,
    na: str,
    text: str,
    label: str,
    seed: int,
    method: str,
    folds: int,
    positive: str | None,
    mode: str,
) -> None:
    """Cross-validate the tree and print caret's report.

    Each text is predicted once, by features and a tree that were fitted on the other folds.

    \b
    Examples:
      pyeval svmtree evaluate tickets.csv --text body --label queue
      pyeval svmtree evaluate sklearn:20newsgroups --method balanced --mode prec_recall
    """
    corpus = load_corpus(source, text, label, read_options, na)
    validate_for_splitting(corpus, label)
    if (max_size := max(Counter(corpus.labels).values())) < folds:
        raise InputError(
            f"The largest class has {max_size} texts, too few for {folds} folds. Pass --folds {max_size}."
        )
    model = make_pipeline(text_vectorizer(), SVMTreeClassifier(method=method, random_state=seed))
    cv = StratifiedKFold(folds, shuffle=True, random_state=seed)
    with convert_value_errors(), warnings.catch_warnings():
        # The folds' predictions are pooled, so a fold that lacks a class does no harm.
        warnings.filterwarnings("ignore", "The least populated class")
        result = resamples({method: model}, list(corpus.texts), list(corpus.labels), cv, positive=positive)
    write_output("-", f"{result.confusion_matrix(method, mode=mode)}\n")


@svmtree.command("experiment", cls=Command)
@_text_option
@_label_option
@_seed_option
@click.option(
    "--seeds",
    type=click.IntRange(1, 1000),
    metavar="N",
    default=5,
    show_default=True,
    help="How many, from --seed up.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="svmtree-experiment",
    show_default=True,
    help=f"The directory for {', '.join(_EXPERIMENT_FILES)}.",
)
@add_file_options
def run_paper_experiment(
    source: FileSource,
    read_options: ReadOptions,
    na: str,
    text: str,
    label: str,
    seed: int,
    seeds: int,
    output: Path,
) -> None:
    """Run the experiment of Huang and Wei (2019) on a corpus.

    Each class loses a random part of up to 50%, 55%, ... 90% of its texts. The paper's tree is compared
    with its baseline, the default tree and one-vs-rest LinearSVC on a held-out quarter.

    \b
    Examples:
      pyeval svmtree experiment news.parquet --text title --label section
      pyeval svmtree experiment sklearn:20newsgroups --seeds 10 -o newsgroups
    """
    corpus = load_corpus(source, text, label, read_options, na)
    validate_for_splitting(corpus, label)
    output.mkdir(parents=True, exist_ok=True)
    for name in _EXPERIMENT_FILES:
        check_output(output / name, source)

    fit_count = seeds * len(PROTOCOLS) * len(RANDOM_SHARES) * len(MODELS)
    records = run_experiment(corpus.texts, corpus.labels, range(seed, seed + seeds))
    with convert_value_errors():
        runs = pd.DataFrame(list(create_progress_bar("Fitting", fit_count, iterable=records)))
    differences = compute_paired_differences(runs)
    tables = [
        format_spreadsheet_csv(list(table), table.itertuples(index=False)) for table in (runs, differences)
    ]
    corpus_name = Path(source).name if isinstance(source, str) else "Standard input"
    title = f"{corpus_name}: {len(corpus.texts):,} texts in {len(set(corpus.labels)):,} classes"
    contents: list[str | bytes] = [*tables, render_accuracy_chart(runs, title)]
    for name, content in zip(_EXPERIMENT_FILES, contents, strict=True):
        write_output(output / name, content)
    write_output("-", format_summary(runs, differences))
    click.echo(f"Wrote {', '.join(_EXPERIMENT_FILES)} in {output}", err=True)
