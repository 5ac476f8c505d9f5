import numpy as np
import pytest
from numpy.testing import assert_allclose

from recdom_db.model.errors import RecdomError
from recdom_db.model.refusals import Why
from recdom_db.stats.trial.expressions import Expression, read_contrast

BEANS, MAIZE = np.array([1.0, 4.0]), np.array([10.0, 100.0])
TRAITS = {"beans": BEANS, "maize": MAIZE, "dry maize": MAIZE / 2}


@pytest.mark.parametrize(
    ("text", "expected", "degree"),
    [
        ("3*beans + maize", 3 * BEANS + MAIZE, 1),
        ('−beans × 2 + "dry maize" / 5', -2 * BEANS + MAIZE / 10, 1),
        ("-beans**2", -(BEANS**2), 2),
        ("beans / (beans + maize)", BEANS / (BEANS + MAIZE), 2),
        ("log10(maize) * sqrt(beans)", [1, 4], 2),
        ("maize / (beans - 1)", [np.nan, 100 / 3], 2),
        ("beans + 9**9**9**9", [np.nan, np.nan], 1),
    ],
)
def test_a_formula_is_worked_out_plot_by_plot(text, expected, degree):
    formula = Expression(text)
    assert_allclose(formula.evaluate(TRAITS.get), expected)
    assert formula.degree == degree


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os')",
        "beans.__class__",
        "beans[0]",
        "(lambda: 1)()",
        "beans < 2",
        "log(beans, 2)",
        "3 *",
        "",
    ],
)
def test_anything_but_arithmetic_is_refused(refusal, text):
    assert refusal(Expression, text) == (Why.FORMULA_UNREADABLE, {"text": text})


@pytest.mark.parametrize("code", ["__import__('os').mkdir({!r})", "beans + sqrt(open({!r}, 'w'))"])
def test_code_in_a_formula_is_never_run(tmp_path, code):
    with pytest.raises(RecdomError):
        Expression(code.format(str(tmp_path / "made"))).evaluate(TRAITS.get)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text", ["(" * 2000 + "a" + ")" * 2000, "-" * 4000 + "a", "a+" * 3000 + "a"], ids=len)
def test_a_formula_too_deep_or_too_long_is_refused(text):
    with pytest.raises(RecdomError):
        Expression(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("gain = T3 - T2", ("gain", {"T3": 1, "T2": -1})),
        ('c = ("3" + "4")/2 - "N 60"', ("c", {"3": 0.5, "4": 0.5, "N 60": -1})),
        ('"N=60" - "N=0"', ('"N=60" - "N=0"', {"N=60": 1, "N=0": -1})),
    ],
)
def test_a_contrast_gives_its_name_and_weights(text, expected):
    assert read_contrast(text) == expected


@pytest.mark.parametrize(
    ("text", "why", "facts"),
    [
        ("c = 3 - 2", Why.CONTRAST_WITHOUT_TREATMENTS, {}),
        ("c = A * B", Why.CONTRAST_NOT_LINEAR, {}),
        ("c = A - 2", Why.CONTRAST_NOT_LINEAR, {}),
        ("c = A + B - C", Why.CONTRAST_UNBALANCED, {"total": 1}),
    ],
)
def test_what_is_no_contrast_is_refused_with_the_reason(refusal, text, why, facts):
    assert refusal(read_contrast, text) == (why, {"text": text, **facts})


def test_a_name_can_be_one_of_pythons_keywords():
    formula = Expression("2e1 * log(yield) - in")
    assert formula.names == ["yield", "in"]
    assert formula.evaluate({"yield": np.e, "in": 5.0}.get) == pytest.approx(15)
