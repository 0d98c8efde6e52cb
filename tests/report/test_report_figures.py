"""What the figures draw."""

from dataclasses import replace

import numpy as np
import pytest
import report_examples as examples
from scipy.stats import norm

from bob.bio.cancelable.report.det import draw_det
from bob.bio.cancelable.report.distributions import Panel, draw_distributions
from bob.bio.cancelable.report.style import looks
from bob.bio.cancelable.report.tradeoffs import draw_sweeps, draw_tradeoff
from bob.bio.cancelable.report.view import views


def drawn(function, results):
    (view,) = views(results)
    return function(view, looks(view.schemes))


def test_gaussian_scores_give_a_straight_det_line_through_the_eer():
    figure, _ = drawn(draw_det, examples.typical())
    x, y = figure.axes[1].lines[1].get_data()
    inside = (abs(x) < 5) & (abs(y) < 5)
    assert x[inside] + y[inside] == pytest.approx(2 * norm.ppf(0.029))
    axis = figure.axes[1].xaxis
    labelled = [float(label.get_text()) / 100 for label in axis.get_ticklabels()]
    assert norm.cdf(axis.get_ticklocs()) == pytest.approx(labelled)


def test_an_invisible_curve_is_said_to_be_so():
    results = examples.empty()
    examples.add_scheme(results, "biohash", eer=1e-9)
    figure, remark = drawn(draw_det, results)
    assert remark == (
        "Normal: not visible because EER is 0: BioHash. "
        "Stolen token: not visible because its errors are too few: BioHash."
    )
    assert figure.axes[0].texts[0].get_text() == "Not visible because EER is 0: BioHash."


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
    d = draw_distributions("", [Panel("", columns)]).axes[0].lines[0].get_ydata()[::2]
    assert d.tolist() == [0] * 30 + [1] * 10
