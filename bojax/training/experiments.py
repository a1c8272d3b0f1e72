"""The paper's tables, as rows of configs and test splits."""

from typing import NamedTuple


class Row(NamedTuple):
    label: str
    config: str
    split: str = "test"


class Table(NamedTuple):
    title: str
    rows: tuple[Row, ...]


def _kanizsa(config: str) -> tuple[Row, ...]:
    return (
        Row("triangles and quadrilaterals", config),
        Row("pentagons (unseen)", config, "test_pentagon"),
        Row("hexagons (unseen)", config, "test_hexagon"),
    )


TABLES = {
    "1": Table(
        "Table 1: random-dot stereograms",
        (
            Row("1. direct", "rds_direct"),
            Row("2. via Near", "rds_near"),
            Row("3. via Far", "rds_far"),
            Row("4. via both, jointly", "rds_joint"),
            Row("5. via both, separately", "rds_separate"),
            Row("6. image 2 alone", "rds_right_only"),
            Row("matching stage (ours)", "rds_matching"),
        ),
    ),
    "3": Table("Table 3: Kanizsa figures", _kanizsa("kanizsa")),
    "4": Table(
        "Table 4: Ehrenstein and neon figures",
        tuple(
            Row(f"transparency {percent}%", "ehrenstein", f"test_transparency_{percent}")
            for percent in (0, 25, 50, 75, 100)
        ),
    ),
    "5": Table("Table 5: illusory shading", (Row("1 to 4 letters", "shading"),)),
    "6": Table(
        "Table 6: Kanizsa via synthetic Near, monocular", _kanizsa("kanizsa_near_monocular")
    ),
    "7": Table(
        "Table 7: Kanizsa via synthetic Near, binocular", _kanizsa("kanizsa_near_binocular")
    ),
    "8": Table(
        "Table 8: rectangles and windows",
        (
            Row("(a) darker model, darker set", "rubin_darker"),
            Row("(a) darker model, lighter set", "rubin_darker", "test_opposite"),
            Row("(b) lighter model, lighter set", "rubin_lighter"),
            Row("(b) lighter model, darker set", "rubin_lighter", "test_opposite"),
        ),
    ),
    "context": Table("Faces or vase, by a context input", (Row("both contexts", "face_vase"),)),
    "motion": Table("Motion-defined dots", (Row("flow and relative disparity", "motion"),)),
}
