"""What the figures draw."""

from dataclasses import replace

import numpy as np
import pytest
import report_examples as examples
from scipy.stats import norm

from bob.bio.cancelable.report.curves import draw_cmc, draw_det, draw_open_set
from bob.bio.cancelable.report.distributions import Panel, draw_distributions
from bob.bio.cancelable.report.groups import draw_groups
from bob.bio.cancelable.report.style import looks
from bob.bio.cancelable.report.tradeoffs import draw_strength, draw_sweeps, draw_tradeoff
from bob.bio.cancelable.report.view import views
from bob.bio.cancelable.results import Curve


def drawn(function, results, *scenario):
    (view,) = views(results)
    return function(view, *scenario, looks(view.schemes))


def test_gaussian_scores_give_a_straight_det_line_through_the_eer():
    figure, _ = drawn(draw_det, examples.typical(), "stolen")
    x, y = figure.axes[0].lines[1].get_data()
    inside = (abs(x) < 5) & (abs(y) < 5)
    assert x[inside] + y[inside] == pytest.approx(2 * norm.ppf(0.029))
    axis = figure.axes[0].xaxis
    labelled = [float(label.get_text()) / 100 for label in axis.get_ticklabels()]
    assert norm.cdf(axis.get_ticklocs()) == pytest.approx(labelled)


def test_an_invisible_curve_is_said_to_be_so():
    results = examples.empty()
    examples.add_scheme(results, "biohash", eer=1e-9)
    figure, remark = drawn(draw_det, results, "stolen")
    assert remark == "Not visible, with too few errors: BioHash."
    assert figure.axes[0].texts[0].get_text() == remark


@pytest.mark.parametrize("draw", [draw_det, draw_cmc, draw_open_set])
def test_a_figure_is_one_column_wide_without_title_or_controls(draw):
    figure, _ = drawn(draw, examples.everything(), "stolen")
    names = [text.get_text() for text in figure.legends[0].texts]
    assert names[:4] == ["Unprotected", "BioHash", "BioHash (length=32)", "IoM-URP"]
    assert not [name for name in names if "control" in name]
    assert (figure.get_figwidth(), figure.texts, figure.axes[0].get_title()) == (3.5, [], "")


def test_a_scheme_that_decides_is_a_point_among_the_det_curves():
    figure, _ = drawn(draw_det, examples.everything(), "stolen")
    point = norm.cdf(figure.axes[0].lines[4].get_xydata())
    assert np.allclose(point, [[1.2e-4, 0.028]])


def test_a_sweep_of_the_secret_draws_fnmr_against_measured_bits():
    (ax,) = drawn(draw_strength, examples.everything()).axes
    assert np.allclose(ax.containers[0].lines[0].get_xydata(), [[11.5, 2.8], [16, 7.7]])
    assert [text.get_text() for text in ax.texts] == ["64", "96 \N{RIGHTWARDS ARROW}"]


def test_each_group_has_its_own_band():
    _, ax = drawn(draw_groups, examples.everything()).axes
    x, y = ax.containers[1].lines[0].get_xydata().T
    assert (x, y.astype(int).tolist()) == (pytest.approx([2.9, 5.8]), [0, 1])
    assert [text.get_text() for text in ax.texts] == ["female", "male"]


def test_an_inversion_that_is_not_assessed_is_not_drawn_as_resistance():
    results = examples.typical()
    examples.change(results, "biohash:length=32", "inversion_assessed", value=0)
    assert len(drawn(draw_tradeoff, results).axes[0].containers) == 2


def test_a_det_curve_ends_at_its_last_real_threshold():
    results = examples.empty()
    points = {"fmr": [1, 0.01, 0.001, 0], "fnmr": [0, 0.02, 0.05, 1]}
    results.curves.append(Curve("faces", "a", "stolen", "det", points))
    examples.add(results, "a", "stolen", "eer", 0.015)
    line = drawn(draw_det, results, "stolen")[0].axes[0].lines[0]
    assert np.allclose(norm.cdf(line.get_xydata()), [[0.01, 0.02], [0.001, 0.05]])


def test_a_scheme_keeps_its_colour_whatever_else_is_drawn():
    many = looks(
        ["mine", "biohash", *(f"biohash:length={n}" for n in range(20)), "iom-urp", "yours"]
    )
    assert many["iom-urp"] == looks(["iom-urp"])["iom-urp"]
    assert many["biohash"]["color"] == many["biohash:length=8"]["color"]
    assert len({repr(look) for look in many.values()}) == len(many)


def test_the_tradeoff_has_a_point_for_each_attacked_scheme():
    (ax,) = drawn(draw_tradeoff, examples.typical()).axes
    points = [bar.lines[0].get_xydata()[0] for bar in ax.containers]
    assert np.allclose(points, [(2.9, 0.97), (8, 0.45), (5, 0.99)])


def test_a_sweep_joins_only_schemes_that_differ_in_one_parameter():
    results = examples.empty()
    for length, eer in ((128, 0.02), (32, 0.08), (64, 0.04)):
        examples.add_scheme(results, f"biohash:length={length}", eer, length=length)
        label = f"biohash:centre=true:length={length}"
        examples.add_scheme(results, label, eer / 2, centre=True, length=length)
    examples.add_scheme(results, "iom-grp:length=16", length=16)
    ((parameter, figure),) = drawn(draw_sweeps, results)
    lines = [bar.lines[0].get_xydata().tolist() for bar in figure.axes[0].containers]
    assert parameter == "length"
    assert lines == [[[32, 8], [64, 4], [128, 2]], [[32, 4], [64, 2], [128, 1]]]
    assert [t.get_text() for t in figure.legends[0].texts] == ["BioHash", "BioHash (centre=true)"]


def test_a_sweep_survives_missing_figures():
    results = examples.typical()
    results.figures = [replace(f, value=None) if "32" in f.scheme else f for f in results.figures]
    ((_, figure),) = drawn(draw_sweeps, results)
    assert np.allclose(figure.axes[0].containers[0].lines[0].get_xydata(), [[128, 2.9]])


def test_d_is_drawn_without_the_gaps_between_possible_scores():
    non_mated, mated = np.zeros((2, 40))
    non_mated[0:10:2] = mated[31::2] = 0.2
    columns = {"score": np.arange(40), "mated": mated, "non_mated": non_mated, "d": mated * 5}
    d = draw_distributions([Panel("", columns)]).axes[0].lines[0].get_ydata()[::2]
    assert d.tolist() == [0] * 30 + [1] * 10
