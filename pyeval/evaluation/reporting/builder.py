"""Assemble the sections that apply to an evaluation."""

from pyeval.evaluation.reporting.calibration_section import build_calibration_section
from pyeval.evaluation.reporting.class_score_section import build_class_score_section
from pyeval.evaluation.reporting.class_sections import build_class_section, build_confusion_section
from pyeval.evaluation.reporting.comparison_section import build_comparison_section
from pyeval.evaluation.reporting.curve_section import build_curve_section
from pyeval.evaluation.reporting.measure_section import build_measure_section
from pyeval.evaluation.reporting.provenance import build_provenance_section
from pyeval.evaluation.reporting.segment_section import build_segment_section
from pyeval.evaluation.reporting.stability_section import build_gap_section, build_stability_section
from pyeval.evaluation.reporting.summary import MAX_CARD_MODELS, build_summary_section
from pyeval.report.document import Report
lazy from pyeval.evaluation.result import Evaluation


def build_report(evaluation: Evaluation, *, has_charts: bool) -> Report:
    """Return the report's plain data. `has_charts=False` skips the cost of the charts."""
    sections = [
        build_class_section(evaluation, has_charts),
        build_class_score_section(evaluation, has_charts),
        build_curve_section(evaluation, has_charts),
        build_calibration_section(evaluation, has_charts),
        build_confusion_section(evaluation, has_charts),
        build_comparison_section(evaluation),
        build_segment_section(evaluation, has_charts),
        build_gap_section(evaluation),
        build_stability_section(evaluation, has_charts),
    ]
    summary = build_summary_section(evaluation, [text for section in sections for text in section.findings])
    # Where the summary's cards already show its values, the table of measures comes late.
    has_cards = has_charts and len(evaluation._models) <= MAX_CARD_MODELS
    sections.insert(len(sections) if has_cards else 0, build_measure_section(evaluation))
    sections = [summary, *sections, build_provenance_section(evaluation)]
    return Report(
        f"Classifier report: {evaluation.state.spec.reference.name}",
        [section for section in sections if section.blocks],
        list(dict.fromkeys(model.name for model in [*evaluation._score_models, *evaluation._models])),
    )
