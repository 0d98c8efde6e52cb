"""The written report: its files, its LaTeX, and its page in a real browser."""

import csv
import re
import shutil
import subprocess
import warnings
from dataclasses import replace

import pytest
import report_examples as examples

from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.report import charts, write_report
from bob.bio.cancelable.report import folder as report_folder
from bob.bio.cancelable.report.latex import escape
from bob.bio.cancelable.results import Results, SchemeInfo

HOSTILE = [
    "<script>document.title='run'</script>",
    "=1+1",
    "a_b&c%",
    "../x",
    r"[$\frac{$ \input{x} #~^ é 顔",
]


def files(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def pdflatex(source, folder, output):
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", f"-output-directory={output}"]
    run = subprocess.run(
        [*command, source], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True
    )
    log = run.stdout.decode(errors="replace")
    assert run.returncode == 0, log
    return log


def small(name):
    results = examples.empty(name)
    examples.add(results, name, "stolen", "eer", 0.05, note=name)
    examples.add(results, name, name, name, -0.5)
    results.schemes.append(SchemeInfo(name, name, name, {name: name}, error=name))
    results.datasets[0] = replace(results.datasets[0], notes=[name])
    return results


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """A full report in which users' text stands wherever it can."""
    full = examples.everything(HOSTILE[-1], "cancelable-mobio-face", HOSTILE)
    for value in (1, 2):
        examples.add_scheme(full, f"{HOSTILE[-1]}:$_={value}", cosine=0.5, **{"$_": value})
    for n in range(40):  # More rows than a page of LaTeX holds.
        examples.add(full, f"mine:n={n}", "per-sample", "d_sys", 0.03, 0.02)
    examples.add(full, "biohash", "stolen", "eer_sd_over_keys", 0.002)
    folder = tmp_path_factory.mktemp("parent") / "report"
    with warnings.catch_warnings(action="error"):
        write_report(Results.merge([full, *map(small, HOSTILE[:-1])]), folder)
    return folder


def test_every_table_and_figure_comes_in_two_formats(report):
    written = files(report)
    kinds = {name.split("/")[-1].split("-")[0] for name in written if name.startswith("figures")}
    assert kinds == {kind.split("-")[0] for kind in charts.KINDS}
    for name, content in written.items():
        if name.endswith(".png"):
            assert content.startswith(b"\x89PNG")
            assert written[name.replace(".png", ".pdf")].startswith(b"%PDF")
        if name.endswith(".csv"):
            assert name.replace(".csv", ".tex") in written


def test_names_stay_text_in_paths_and_spreadsheets(report):
    assert list(report.parent.iterdir()) == [report]
    assert {path.parent.name for path in report.rglob("*")} == {"report", "tables", "figures"}
    assert len(list(report.glob("tables/recognition-*.csv"))) == len(HOSTILE)
    cells = {
        cell
        for path in report.glob("tables/*.csv")
        for row in csv.reader(path.read_text("utf-8").splitlines())
        for cell in row
    }
    assert {"'=1+1", "a_b&c%", "../x"} <= cells
    assert not [cell for cell in cells if cell.startswith("=")]
    (groups,) = report.glob("tables/groups-*.csv")
    rows = csv.DictReader(groups.read_text("utf-8").splitlines())
    assert {row["Group"].removeprefix("'") for row in rows} == set(HOSTILE)


def test_latex_escapes():
    assert escape("a_b&c% <é> 顔 --") == r"a\_b\&c\% \textless{}é\textgreater{} {[}U+9854{]} -{}-"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_tables_compile_and_fit_the_page(report, tmp_path):
    log = pdflatex("all.tex", report / "tables", tmp_path)
    assert "Overfull" not in log
    assert "Warning: Float too large" not in log
    assert (tmp_path / "all.aux").read_text().count(r"\newlabel") == len(
        list(report.glob("tables/*.csv"))
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_tables_and_figures_fit_a_paper_in_two_columns(report, tmp_path):
    if subprocess.run(["kpsewhich", "IEEEtran.cls"], capture_output=True).returncode:
        pytest.skip("IEEEtran is not installed")
    lines = [rf"\input{{tables/{path.name}}}\clearpage" for path in report.glob("tables/*-*.tex")]
    lines += [rf"\noindent\includegraphics{{figures/{p.name}}}\par" for p in report.glob("*/*.pdf")]
    start = r"\documentclass[journal]{IEEEtran}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text("\n".join([start, *lines, r"\end{document}"]))
    log = pdflatex(tmp_path / "paper.tex", report, tmp_path)
    assert "Float too large" not in log
    assert not [x for x in re.findall(r"Overfull .hbox .([\d.]+)pt", log) if float(x) > 1]


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_alone_works_in_a_browser(browser, report, tmp_path, width):
    address = (tmp_path / "alone.html").as_uri()
    shutil.copy(report / "report.html", tmp_path / "alone.html")
    page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    page.goto(address)

    assert ([url for url in requests if not url.startswith("data:")], messages) == ([address], [])
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert widths == [1050] * len(list(report.glob("figures/*.png")))
    assert page.locator("script").count() == 0
    assert set(page.locator("#summary h3").all_inner_texts()) == set(HOSTILE)
    assert page.locator("table").first.get_attribute("class") == "answer"
    assert page.locator("table").first.bounding_box()["width"] <= width
    groups = page.locator("#groups tbody th + th").all_inner_texts()
    assert set(groups) == set(HOSTILE)
    summary = page.locator("#summary").inner_text()
    for text in ("proves no security", "yet an attack reaches 0.960", "Check passed", "Failed."):
        assert text in summary
    recognition = page.locator("#recognition table").first
    headings = recognition.locator("th[scope=col]").all_inner_texts()[1:]
    assert [heading.split("\n")[-1] for heading in headings] == ["%, lower is better"] * 6
    cell = recognition.locator("tbody tr").nth(1).locator("td").nth(3)
    assert cell.inner_text() == "2.90\n[2.50, 3.30]\nsd 0.20\npublished 0.04"
    assert "Not visible, with too few errors" in page.locator("#det").inner_text()
    page.get_by_role("link", name="Repeating the run").click()
    assert page.locator("#repeat h2").bounding_box()["y"] < 800


def test_only_the_reports_own_stale_files_are_removed(tmp_path):
    first = examples.empty("first")
    examples.add_recognition(first, "unprotected", "normal", 0.02)
    write_report(first, tmp_path)
    assert (tmp_path / "figures" / "det-first_normal.pdf").exists()
    for name in ("figures/det-mine.pdf", "tables/mine.tex", "mine.csv"):
        (tmp_path / name).write_text("mine")
    with (tmp_path / ".report-files").open("a") as manifest:
        manifest.write("\ntables/../mine.csv\nmine.csv")
    write_report(small("second"), tmp_path)
    assert not [name for name in files(tmp_path) if "first" in name]
    assert list(files(tmp_path).values()).count(b"mine") == 3


def test_a_failure_leaves_the_earlier_report_whole(tmp_path, monkeypatch):
    write_report(small("first"), tmp_path)
    before = files(tmp_path)
    monkeypatch.setattr(report_folder, "as_html", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        write_report(small("second"), tmp_path)
    assert files(tmp_path) == before


@pytest.mark.parametrize("name", ["report.html", "tables/datasets.tex", "tables/all.tex"])
def test_a_foreign_file_in_the_way_stops_the_report(tmp_path, name):
    (tmp_path / "tables").mkdir()
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="never replaced"):
        write_report(small("first"), tmp_path)
    assert files(tmp_path) == {name: b"mine"}


def test_the_files_of_a_stopped_report_are_still_its_own(tmp_path, monkeypatch):
    write = report_folder._write

    def stop_at_the_page(path, content):
        if path.name == "report.html":
            raise KeyboardInterrupt
        write(path, content)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(report_folder, "_write", stop_at_the_page)
        write_report(small("first"), tmp_path)
    assert [name for name in files(tmp_path) if "first" in name]
    write_report(small("second"), tmp_path)
    assert not [name for name in files(tmp_path) if "first" in name]
