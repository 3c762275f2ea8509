"""Where each step of the method is defined, and how the paper's own cells are recognised."""

from hodfc_utils.storage import text_hash

FEATURES = "GRAPH_FEATURES"
STEP_NOTEBOOKS = {
    "connections": "02",
    "stationarity_index": "03",
    "within_class_distance": "03",
    "window_similarity": "04",
    FEATURES: "05",
    "relief": "05",
}
# The cells for which the package's fast code may stand in, in the notebooks' order. In a clone the
# user edits the packaged notebooks themselves, so only a hash can tell that they have changed.
PAPER_CELLS = (
    "93e0ca0d5fd74f21",  # connections
    "7234bc504b31bfd4",  # stationarity_index
    "6ead28ec87eeb652",  # within_class_distance
    "5c71276e5306b38a",  # window_similarity
    "b9c9769946ab098b",  # the nine functions
    "e0d264c0669963bc",  # GRAPH_FEATURES
    "2993bd02830ce099",  # relief
)


def cell_hash(text: str) -> str:
    return text_hash(text.strip().splitlines())[:16]


def is_the_papers(cell: str) -> bool:
    return cell_hash(cell) in PAPER_CELLS
