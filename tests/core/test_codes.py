import numpy as np
import pytest

from linewright.core import Closing, FitOptions, InputError, Status, codes_to_lines
from linewright.core.base.arrays import as_xy
from linewright.core.ordered.codes import Problem

pytestmark = pytest.mark.filterwarnings("error")


def draw(texts, xy=None, **more):
    texts = texts.split("|") if isinstance(texts, str) else texts
    along = np.arange(len(texts))
    return codes_to_lines(np.column_stack([along, along**2 / 50]) if xy is None else xy, texts, **more)


def figures(coded):
    """Each figure as its code and its shots."""
    line = coded.fitted.points.line
    return [(code, coded.shot[line == k].tolist()) for k, code in enumerate(coded.code)]


@pytest.mark.parametrize(
    "form", ["EP1 {}", "{} EP1", "ep1  {}", " Ep1 {} old kerb", "EP1/{}", "EP1.{}", "EP1{}", "EP1 {}/end of job"]
)
@pytest.mark.parametrize(("begin", "end"), [("B", "E"), ("beg", "end"), ("ST", "END"), ("+7", "-7"), ("BL", "EL")])
def test_every_spelling_gives_the_same_figures(form, begin, end):
    form = form.replace(".", "") if begin == "+7" else form
    coded = draw([form.format(begin), "EP1", form.format(end)] * 2)
    assert figures(coded) == [("EP1", [0, 1, 2]), ("EP1", [3, 4, 5])]
    assert not len(coded.problems)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ("EP1|CL|EP2|EP2|CL|EP1", [("CL", [1, 4]), ("EP1", [0, 5]), ("EP2", [2, 3])]),
        ("EP B|EP E SW B|SW|SW E", [("EP", [0, 1]), ("SW", [1, 2, 3])]),
        ("B EP B SW|EP SW|END EP END SW", [("EP", [0, 1, 2]), ("SW", [0, 1, 2])]),
        ("EP B|EP E EP B|EP E", [("EP", [0, 1]), ("EP", [1, 2])]),
        ("EP B|EP E B|EP E", [("EP", [0, 1]), ("EP", [1, 2])]),
        ("EP B|EP|EP B|EP", [("EP", [0, 1]), ("EP", [2, 3])]),
        ("EP B|EP E|EP C|EP E", [("EP", [0, 1, 2, 3])]),
        ("STEP|STEP/SW|SW", [("STEP", [0, 1]), ("SW", [1, 2])]),
        ("SW|EP near SW|EP (by the SW)|EP/SW is broken|SW", [("EP", [1, 2, 3]), ("SW", [0, 4])]),
        ("CL MAIN ST|CL MAIN ST|CL MAIN ST", [("CL", [0, 1, 2])]),
        ("EP 1 B|EP 2 B|EP 1|EP 2", [("EP1", [0, 2]), ("EP2", [1, 3])]),
        ("EP-L|EP-R|EP-L|EP-R|EP|EP", [("EP", [4, 5]), ("EP-L", [0, 2]), ("EP-R", [1, 3])]),
        ("101 B|102 B|101|102", [("101", [0, 2]), ("102", [1, 3])]),
        ("BC B|BC|BC E|EC|EC|EP EC|EP", [("BC", [0, 1, 2]), ("EC", [3, 4, 5]), ("EP", [5, 6])]),
        ("ST|ST|E|E|EP ST|EP E", [("E", [2, 3]), ("EP", [4, 5]), ("ST", [0, 1])]),
        ("TREE 12|EP|TREE2 oak|SSMH|EP MH|SSMH||", [("EP", [1, 4])]),
        ("EL B|EL|EL E|ST B|ST E", [("EL", [0, 1, 2]), ("ST", [3, 4])]),
        ("B ST|ST|ST|E ST", [("ST", [0, 1, 2, 3])]),
        ("TOP|TOPB|TOPB|TOP", [("TOP", [0, 3]), ("TOPB", [1, 2])]),
        ("TOP|TOPB|TOP|TOPB|TOP|TOPB", [("TOP", [0, 2, 4]), ("TOPB", [1, 3, 5])]),
        ("TO|TOE|TO|TOE|TO", [("TO", [0, 2, 4]), ("TOE", [1, 3])]),
        ("EPB|EP|EP|EPB|EP|EP", [("EP", [0, 1, 2]), ("EP", [3, 4, 5])]),
        ("100 1 B|100 2 B|100 1|100 2|100 1 E|100 2 E", [("100 1", [0, 2, 4]), ("100 2", [1, 3, 5])]),
        ("100 B|100 20|100 20|100 20|100 20|100 E", [("100", [0, 1, 2, 3, 4, 5])]),
        ("FENCE 6|" * 14 + "FENCE", [("FENCE", list(range(15)))]),
        ("10 1|101|10 1|101|10 1|101", [("10 1", [0, 2, 4]), ("101", [1, 3, 5])]),
        ("EP 1|EP 2|" * 6 + "EP", [("EP1", [0, 2, 4, 6, 8, 10]), ("EP2", [1, 3, 5, 7, 9, 11])]),
        ("FENCE 6|FENCE|FENCE 6|FENCE 6|FENCE|FENCE 6", [("FENCE", [0, 1, 2, 3, 4, 5])]),
        ('EP1 B|EP1"near end"|EP1 E', [("EP1", [0, 1, 2])]),
        ("CB B|CB|CB E", [("CB", [0, 1, 2])]),
        ("Böschung|BÖSCHUNG", [("BÖSCHUNG", [0, 1])]),
    ],
)
def test_codes_name_their_figures(texts, expected):
    assert figures(draw(texts)) == expected


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("RCP 18 B|RCP|RCP E|RCP 18 B|RCP|RCP E", "RCP B|RCP|RCP E|RCP B|RCP|RCP E"),
        ("RCP 18 B|RCP|RCP 18 E", "RCP B|RCP|RCP E"),
        ("RCP 18\" B|RCP 450mm E|RCP 2' B|RCP E", "RCP B|RCP E|RCP B|RCP E"),
        ('18" RCP B|18" RCP E|18" CMP B|18" CMP E', "RCP B|RCP E|CMP B|CMP E"),
        ('EP|12" OAK|12"PINE|12 OAK|12 PINE|3/4" IP|3/4" IP|EP', "EP|OAK|PINE|OAK|PINE|IP|IP|EP"),
        ("EP 1|EP 2|EP 1|EP 2", "EP1|EP2|EP1|EP2"),
        ("B EP 1|B EP 2|EP 1|EP 2", "EP1 B|EP2 B|EP1|EP2"),
        ("EP B|EP|EP E|EP 1 B|EP 2 B|EP 1 E|EP 2 E", "EP B|EP|EP E|EP1 B|EP2 B|EP1 E|EP2 E"),
        ("BLD 1|BLD 2|BLD 3|BLD 1", "BLD|BLD|BLD|BLD"),
        ("101 B|101 102 B|101 102", "101 B|102 B 101|102 101"),
        ("B 101|E 101|B 101|E 101", "101 B|101 E|101 B|101 E"),
        ("EPB|EP|EPE|EPB|EP|EPCLS", "EP B|EP|EP E|EP B|EP|EP CLS"),
        ("EP|PNT B|PNT C|PNT A|EP", "EP|PNT|PNT|PNT|EP"),
    ],
)
def test_codes_as_they_are_typed_give_the_figures_of_clean_ones(typed, clean):
    coded = draw(typed)
    assert figures(coded) == figures(draw(clean))
    assert not len(coded.problems)


def test_command_words_and_point_codes_can_be_changed():
    words = {"begin": "go", "close": "c, zu"}
    coded = draw("A GO|A B|A C|TREE|TREE|X1 GO|X1", command_words=words, point_codes="x*")
    assert figures(coded) == [("A", [0, 1, 2]), ("TREE", [3, 4])]
    assert coded.is_closed.tolist() == [True, False]
    assert coded.point_codes == ["X"]
    with pytest.raises(InputError, match="begin_curve"):
        draw("A|A", command_words={"curve": "K"})


@pytest.mark.parametrize(
    ("bad", "problem"),
    [
        ("???", Problem.NOT_UNDERSTOOD),
        ("END", Problem.NOT_UNDERSTOOD),
        ("WALL E", Problem.END_WITHOUT_BEGIN),
        ("WALL B", Problem.SINGLE_SHOT),
        ("WALL CLS", Problem.CANNOT_CLOSE),
        ("EP PT", Problem.CURVE_WITHOUT_BEGIN),
        ("EP H0.5", Problem.NOT_DRAWN),
        ("EP RECT 4", Problem.NOT_DRAWN),
        ("EP GRAVEL E", Problem.COMMAND_IN_NOTE),
    ],
)
def test_a_bad_code_is_listed_and_costs_no_figure(bad, problem):
    coded = draw(["EP B", "EP", bad, "EP", "EP E"])
    assert coded.problems.tolist() == [[2, problem]]
    assert figures(coded) == [("EP", [0, 1, 2, 3, 4] if bad.startswith("EP") else [0, 1, 3, 4])]


def test_a_continue_that_may_mean_close_is_listed():
    assert draw("BLD B|BLD|BLD|BLD C").problems.tolist() == [[3, Problem.CONTINUES_NOTHING]]
    assert not len(draw("EP B|MH|EP C|EP E|EP C").problems)


@pytest.mark.parametrize("texts", ["TREE|TREE", "A|D", "|"])
def test_a_job_without_figures_is_refused(texts):
    with pytest.raises(InputError, match="No code joins"):
        draw(texts)


@pytest.mark.parametrize("seed", range(5))
def test_interleaved_figures_come_back_whatever_their_steps(seed):
    rng = np.random.default_rng(seed)
    owner = rng.permutation(np.arange(20).repeat(rng.integers(2, 9, 20)))
    texts = [f"F{k}" for k in owner]
    wanted = [(f"F{k}", np.flatnonzero(owner == k).tolist()) for k in range(20)]
    for _, shots in wanted:
        texts[shots[0]] += " B"
        texts[shots[-1]] += " E"
    xy = rng.standard_cauchy((len(owner), 2)) * 50
    coded = draw(texts, xy)
    assert figures(coded) == sorted(wanted)
    assert np.array_equal(coded.fitted.geometry.vertices, xy[coded.shot])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("count", [0, 1, 2, 7])
def test_a_curve_follows_its_circle(seed, count):
    rng = np.random.default_rng(seed)
    radius, turn, side = rng.uniform(3, 300), rng.uniform(0.3, 2.8), rng.choice([-1, 1])
    arc = radius * np.exp(1j * side * np.r_[0, np.sort(rng.uniform(0.1, 0.9, count)), 1] * turn)
    path = np.r_[arc[0] - 20j * side, arc, arc[-1] * (1 + 30j * side / radius)]
    xy = as_xy(path * np.exp(1j * rng.uniform(0, 7)) + 5e5 + 5e6j)
    segments = draw(["EP B", "EP PC", *["EP"] * count, "EP PT", "EP E"], xy).fitted.segments
    assert segments.radius[1:-1] == pytest.approx(radius, rel=1e-4)
    assert np.isnan(segments.radius[[0, -1]]).all()
    assert segments.length.sum() == pytest.approx(50 + radius * turn)


@pytest.mark.parametrize(
    ("texts", "curved"),
    [
        ("A B|A BC|A|A|A|A E", [0, 1, 1, 0, 0]),
        ("A B|A|A OC|A|A|A E", [0, 1, 1, 0, 0]),
        ("A B BC|A|A EC BC|A|A EC|A E", [1, 1, 1, 1, 0]),
        ("A B|A|A|A|A PC|A CLS", [0, 0, 0, 0, 1, 1]),
        ("BC B|BC|BC BC|BC|BC|BC EC E", [0, 0, 1, 1, 1]),
    ],
)
def test_curve_commands_mark_their_arcs(texts, curved):
    coded = draw(texts, as_xy(10 * np.exp(0.8j * np.arange(6))))
    assert np.isfinite(coded.fitted.segments.radius).tolist() == curved
    assert not len(coded.problems)


def test_three_shots_close_to_a_circle():
    tank = draw("TANK B PC|TANK|TANK CLS", as_xy(4 * np.exp(1j * np.array([0, 0.8, 2]))))
    assert tank.fitted.geometry.area == pytest.approx([16 * np.pi])


def test_a_lot_closes_by_command_by_its_first_shot_or_by_the_option():
    lot = np.array([[0, 0], [4, 0], [4, 40], [0, 40]])
    again = draw(["LOT"] * 5, np.r_[lot, [[0.01, -0.01]]])
    always = draw(["LOT"] * 4, lot, options=FitOptions(closing=Closing.ALWAYS))
    for coded in (draw("LOT B|LOT|LOT|LOT CLS", lot), draw("LOT B CLO|LOT|LOT|LOT", lot), again, always):
        assert coded.fitted.geometry.area.tolist() == [160]
    assert again.fitted.points.status[-1] == Status.DUPLICATE
    assert draw(["LOT"] * 4, lot).is_closed.tolist() == [False]


@pytest.mark.parametrize("seed", range(5))
def test_without_commands_a_code_breaks_at_jumps_only(seed):
    rng = np.random.default_rng(seed)
    along = np.cumsum(rng.uniform(2, 6, (6, 12)), axis=1)
    along[2, 6:] += 25  # a long straight
    xy = as_xy((along + 30j * np.arange(6)[:, None]).ravel()) + rng.normal(0, 0.1, (72, 2))
    assert draw(["X"] * 72, xy).fitted.lines.n_points.tolist() == [12] * 6
    assert len(draw(["X"] * 72, xy, options=FitOptions(max_gap=20)).code) == 7


def test_fitting_removes_noise_and_keeps_a_shared_shot():
    rng = np.random.default_rng(0)
    truth = np.r_[np.linspace([0, 0], [100, 0], 51), np.linspace([100, 2], [100, 100], 50)]
    xy = truth + rng.normal(0, 0.1, truth.shape)
    lines = draw(["EP"] * 50 + ["EP SW"] + ["SW"] * 50, xy, fit=True).fitted.geometry
    assert len(lines.vertices) <= 6
    assert lines[0][-1].tolist() == lines[1][0].tolist() == xy[50].tolist()


def test_fitting_gives_arcs_only_to_figures_with_a_curve():
    arc = as_xy(50 * np.exp(1j * np.linspace(0, 1.5, 60)))
    xy = np.r_[arc, arc + 100] + np.random.default_rng(0).normal(0, 0.01, (120, 2))
    segments = draw(["A B PC", *["A"] * 58, "A PT E", "D B", *["D"] * 58, "D E"], xy, fit=True).fitted.segments
    assert segments.radius[segments.line == 0] == pytest.approx([50], rel=0.01)
    assert np.isnan(segments.radius[segments.line == 1]).all()


@pytest.mark.parametrize("fit", [False, True])
def test_random_codes_never_fail(fit):
    rng = np.random.default_rng(0)
    words = ["A", "A", "A", "D1", "B", "E", "CLS", "PC", "PT", "OC", "C", "/", "?", "MH", "7"]
    for _ in range(30 if fit else 300):
        texts = ["Z B", "Z E", *(" ".join(rng.choice(words, rng.integers(0, 4))) for _ in range(30))]
        xy = np.r_[[[0, 0], [1, 1]], rng.integers(0, 4, (29, 2)), [[np.nan, 0]]]
        coded = draw(texts, xy, fit=fit)
        assert ("Z", [0, 1]) in figures(coded)
        assert (coded.fitted.lines.length < 1e4).all()


def test_a_code_taken_up_elsewhere_after_other_work_starts_a_new_figure():
    texts = ["EP B", *["EP"] * 9, *["GS"] * 50, *["EP"] * 5, "SW B", "SW E"]
    along = np.r_[:10, 100:150, 18:23, 200:202] * 5.0
    assert [shots[0] for _, shots in figures(draw(texts, np.column_stack([along, 0 * along])))] == [0, 60, 65]


def test_a_fit_keeps_the_rough_figures_of_a_precise_job():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        kerb = np.arange(100) * 3 + rng.normal(0, 0.01, (100, 2)) @ [1, 1j]
        bank = np.cumsum(rng.lognormal(1.5, 0.9, 40)) + 1j * rng.normal(30, 1, 40)
        texts = ["BC B", *["BC"] * 99, "TOP B", *["TOP"] * 39]
        kerb_noise, bank_noise = draw(texts, as_xy(np.r_[kerb, bank]), fit=True).fitted.lines.noise
        assert kerb_noise == pytest.approx(0.01, rel=0.3)
        assert not bank_noise > 0


def test_a_curve_whose_shots_are_out_of_order_gives_no_giant_circle():
    kerb = codes_to_lines([[0, 0], [20, 0], [10, 0.1]], ["EP B PC", "EP", "EP PT E"])
    assert kerb.fitted.lines.length == pytest.approx([30], abs=0.1)
    assert kerb.problems.tolist() == [[0, Problem.CURVE_DOUBLES_BACK]]
