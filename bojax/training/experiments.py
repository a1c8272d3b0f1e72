"""The paper's tables, as rows of configs and test splits."""

from typing import NamedTuple


class Row(NamedTuple):
    label: str
    config: str
    split: str = "test"


class Table(NamedTuple):
    title: str
    rows: tuple[Row, ...]
    needs_source: bool = False


class Wiring(NamedTuple):
    label: str
    suffix: str
    views: str
    via: str


TABLE_2 = (
    Wiring("1. direct", "direct", "both", "direct"),
    Wiring("2. via Near", "near", "both", "near"),
    Wiring("3. via Far", "far", "both", "far"),
    Wiring("4. via both, jointly", "joint", "both", "joint"),
    Wiring("5. via both, separately", "separate", "both", "separate"),
    Wiring("6. one view, direct", "mono", "left", "direct"),
    Wiring("7. one view, via Near", "mono_near", "left", "near"),
    Wiring("8. one view, via both", "mono_joint", "left", "joint"),
)


def _table_2(data: str, wirings: tuple[Wiring, ...] = TABLE_2) -> tuple[Row, ...]:
    return tuple(Row(wiring.label, f"{data}_{wiring.suffix}") for wiring in wirings)


def _table_9(data: str) -> tuple[Row, ...]:
    return Row("1. contours alone", f"{data}_contours"), Row("2. colour", f"{data}_colour")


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
    "2": Table("Table 2: Virtual KITTI 2", _table_2("vkitti2"), needs_source=True),
    "2-scenes": Table("Table 2, on our rendered scenes", _table_2("scenes")),
    "2-sample": Table(
        "Table 2, rows 6 to 8, on a sample of Virtual KITTI 2",
        _table_2("vkitti2_sample", TABLE_2[5:]),
        needs_source=True,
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
    "9": Table("Table 9: contour objects on Synscapes", _table_9("synscapes"), needs_source=True),
    "9-sample": Table(
        "Table 9, on a sample of Virtual KITTI 2", _table_9("vkitti2_sample"), needs_source=True
    ),
    "context": Table("Faces or vase, by a context input", (Row("both contexts", "face_vase"),)),
    "motion": Table("Motion-defined dots", (Row("flow and relative disparity", "motion"),)),
}
