"""Figures for a paper: several curves in a panel, their names and colours, and the size, scales and limits."""
import numpy as np
import pytest
from matplotlib import pyplot as plt
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from PIL import Image

import spinodal
from spinodal import plot
from spinodal.arguments import selected
from spinodal.plot.command import main
from spinodal.plot.figures import lay_out, supported_figures

MODEL = {"alpha": 0.5, "rho": [0.1, 0.2], "delta": 1e-2, "pi": [1, 2, 3, 4, 6]}
TRIALS = {"atoms": [8, 10, 12], "count": 2, "pi": [2, 6], "trace": True}
CURVES = [plot.error_curves, plot.denoising, plot.thresholds, plot.success, plot.traces, plot.size_dependence,
          plot.sample_complexity]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("overlays")
    return [spinodal.run({"model": {**MODEL, "x_prior": prior}, "trials": TRIALS, "algorithms": {"amp": {"steps": 5}},
                          "sample_complexity": {"atoms": 8, "pi": {"from": 1, "to": 1.2}}}, folder / f"{prior}.h5")
            for prior in ("gaussian", "binary")]


@pytest.fixture
def ax():
    yield Figure().add_subplot()
    plt.close("all")


def legend_of(ax):
    return [text.get_text() for text in (ax.get_legend() or ax.figure.legends[0]).get_texts()]


def colours_of(ax):
    return {to_hex(line.get_color()) for line in ax.lines if len(line.get_xdata())}


def curve_in(ax, colour):
    return next(line.get_ydata() for line in ax.lines if len(line.get_xdata()) and to_hex(line.get_color()) == colour)


@pytest.mark.parametrize("figure", CURVES, ids=lambda figure: figure.__name__)
@pytest.mark.filterwarnings("ignore:at .* is negative")
def test_every_figure_of_curves_overlays_files_in_their_colours(files, ax, figure):
    figure(dict(zip("AB", files)), ax, color=["red", "blue"])
    assert colours_of(ax) == {"#ff0000", "#0000ff"}
    assert [name[0] for name in legend_of(ax)[:2]] == ["A", "B"]


def test_calls_on_one_panel_differ_in_colour_and_are_named_by_what_differs(files, ax):
    for results in files:
        plot.error_curves(results.select(rho=0.2), ax)
    assert legend_of(ax)[:2] == ["gaussian $X$", "binary $X$"] and r"\rho = 0.2" in ax.get_title()
    for results, key in zip(files, ax.get_legend().get_lines()):
        drawn = curve_in(ax, to_hex(key.get_color()))
        assert drawn[~np.isnan(drawn)].tolist() == results.theory.amp_mse_x.sel(rho=0.2).values.ravel().tolist()


@pytest.mark.parametrize("figure, hue, names", [
    (plot.error_curves, "rho", [r"$\rho = 0.1$", r"$\rho = 0.2$"]),
    (plot.success, "rho", [r"$\rho = 0.1$", r"$\rho = 0.2$"]),
    (plot.error_curves, "atoms", ["$R = 8$", "$R = 10$", "$R = 12$"])])
def test_the_values_of_any_axis_get_a_colour_each(files, ax, figure, hue, names):
    figure(files[0], ax, hue=hue)
    assert legend_of(ax)[:len(names)] == names and len(colours_of(ax)) >= len(names)


def test_a_figure_has_the_size_scales_and_limits_that_were_asked_for(files, ax):
    ax = plot.error_curves(files[0], size=(3.4, 3), xscale="log", yscale="linear", xlim=(2, None), ylim=(0, 0.3))
    assert ax.figure.get_size_inches().tolist() == [3.4, 3]
    assert (ax.get_xscale(), ax.get_yscale(), ax.get_xlim()[0], ax.get_ylim()) == ("log", "linear", 2, (0, 0.3))


@pytest.mark.parametrize("size, width", [("column", 3.4), (None, 7)])
def test_nothing_lies_outside_the_page_or_under_the_legend(files, size, width):
    figure = lay_out(supported_figures(files[0])["errors"], size)
    box = figure.get_tightbbox()
    assert 0 <= box.x0 and box.x1 <= figure.get_figwidth() == width and 0 <= box.y0 and box.y1 <= figure.get_figheight()
    assert not any(ax.get_tightbbox().overlaps(figure.legends[0].get_window_extent()) for ax in figure.axes)


def test_the_command_puts_several_files_into_one_column(files, tmp_path, capsys):
    words = ("--only errors --error mse_x --size column --dpi 100 --select rho=0.2 --select pi=2: --label A --label B "
             "--color red --color lime")
    assert main([*(each.path for each in files), "-o", str(tmp_path), *words.split()]) == 0
    picture = Image.open(capsys.readouterr().out.strip()).convert("RGB")
    assert picture.width == 340 and {(255, 0, 0), (0, 255, 0)} <= set(picture.getdata())


@pytest.mark.parametrize("word, kept", [("pi=2:4", [2, 3, 4]), ("pi=:2.5", [1, 2]), ("pi=1, 3.5:", [1, 4, 6])])
def test_a_range_selects_its_ends_too(files, word, kept):
    assert selected(files[0], [word]).theory.pi.values.tolist() == kept


@pytest.mark.parametrize("words, cause", [
    ("--select pi=4.5:5", "no pi lies"), ("--select pi=1:4:2", "no step"), ("--size 3.4cm", "inches"),
    ("--color reed", "no colour"), ("--label a --label b", "one label"), ("--label $x^$", "formula"),
    ("--hue alpha", "several values"), ("--xlim 4:2", "rise"), ("--ylim 0:1 --yscale log", "logarithmic")])
def test_a_bad_wish_is_named(files, tmp_path, capsys, words, cause):
    assert main([files[0].path, "-o", str(tmp_path / "out"), "--only", "errors", *words.split()]) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()
