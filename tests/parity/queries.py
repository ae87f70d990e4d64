"""The queries of every topic, for the live tests and for the recording alike."""

import json

from tests.parity import design_queries, score_queries, table_queries

RECORDING = score_queries.FIXTURES / "r_responses.json.gz"
TOPICS = {
    name: getattr(module, f"build_{name}_queries")
    for module, names in (
        (table_queries, ("table", "labels", "proportion", "mcnemar", "kappa", "differences")),
        (score_queries, ("performance", "average", "delong", "partial_auc", "calibration", "lift")),
        (design_queries, ("survey", "roc_variance", "ratios")),
    )
    for name in names
}


def run_queries(r, topic, full):
    queries = json.loads(json.dumps(TOPICS[topic](r if full else None), default=lambda array: array.tolist()))
    return [(query, r.run_query(topic, **query)) for query in queries]
