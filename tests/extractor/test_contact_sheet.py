"""`inspect --contact-sheet`, on synthetic eyes."""

import base64
import html
import io
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from synthetic_eyes import render

pytest.importorskip("cv2")
pytest.importorskip("timm")

INSPECT = "bio cancelable inspect"


def save(name, seed, mode="L", **odd):
    image, *circles = render(seed, style="mmu-2", **odd)
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).convert(mode).save(name)
    return circles


def figures():
    """The page's pictures by their names, under each heading."""
    sections = re.findall(r"<h2.*?>(.*?)</h2>(.*?)</div>", Path("sheet.html").read_text(), re.S)
    figure = r'<figure>(?:<img .*?base64,(.*?)">)?<figcaption>([^<]*)</figcaption>'
    return {
        heading: {html.unescape(name): jpeg for jpeg, name in re.findall(figure, body)}
        for heading, body in sections
    }


def test_a_folder_of_eyes_shows_circles_and_reasons(bob):
    circles = save("eyes/a/1.bmp", 2, "RGB")
    save("eyes/a/<b>2.PNG", 3)
    save("eyes/b/shut.jpg", 4, closed=True)
    save("eyes/b/frame.png", 5, glasses="frame")
    for name in ("broken.png", "._1.png", "notes.txt"):
        Path("eyes/b", name).write_text("no image")
    assert "2  accepted" in bob(f"{INSPECT} eyes --contact-sheet sheet.html")
    page = figures()
    assert {heading: set(names) for heading, names in page.items()} == {
        "Accepted": {"a/1.bmp", "a/<b>2.PNG"},
        "Dropped: could not be loaded": {"b/broken.png"},
        "Dropped: glasses": {"b/frame.png"},
        "Dropped: segmentation failed: no pupil was found": {"b/shut.jpg"},
    }
    assert Path("sheet.html").stat().st_mode & 0o077 == 0
    picture = np.array(Image.open(io.BytesIO(base64.b64decode(page["Accepted"]["a/1.bmp"]))), int)
    for sign, (x, y, radius) in zip((1, -1), circles, strict=True):
        rows, columns = np.nonzero(sign * (picture[..., 0] - picture[..., 2]) > 50)
        assert np.median(np.hypot(columns - x, rows - y)) == pytest.approx(radius, abs=2)


def test_a_large_folder_shows_a_sample_and_names_the_rest(bob):
    Path("eyes").mkdir()
    for i in range(65):
        Image.new("L", (9, 9)).save(f"eyes/{i}.png")
    bob(f"{INSPECT} eyes --contact-sheet sheet.html")
    assert [len(names) for names in figures().values()] == [0, 60]
    assert len(set(re.findall(r"\d+\.png", Path("sheet.html").read_text()))) == 65


def test_casia_shows_the_papers_selection(bob):
    for i in range(7):
        save(f"casia/750/L/S5750L0{i}.jpg", 10 + i, glasses="frame" if i == 2 else None)
    save("casia/751/R/S5751R00.jpg", 2)
    bob(f"{INSPECT} casia-thousand --directory casia", fails="incomplete")
    assert not list(Path().glob("*.html"))
    bob(
        f"{INSPECT} casia-thousand --directory casia --contact-sheet sheet.html", fails="incomplete"
    )
    assert {heading: [name[-2:] for name in names] for heading, names in figures().items()} == {
        "Accepted": ["00", "01", "03", "04", "05", "06"],
        "Dropped: glasses": ["02"],
        "Dropped: the eye has fewer than six usable images": ["00"],
    }


def test_only_an_earlier_sheet_is_replaced(bob):
    save("eyes/a/1.png", 2)
    Path("mine.html").write_text("<!DOCTYPE html>\nmine")
    bob(f"{INSPECT} eyes --contact-sheet mine.html", fails="never replaced")
    assert Path("mine.html").read_text().endswith("mine")
    bob(f"{INSPECT} eyes --contact-sheet sheet.html")
    save("eyes/a/2.png", 3)
    bob(f"{INSPECT} eyes --contact-sheet sheet.html")
    assert len(figures()["Accepted"]) == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (".", "with --contact-sheet a folder"),
        ("absent --contact-sheet sheet.html", "NAME must be one of"),
        (". --contact-sheet sheet.html", "holds no image"),
        (". --contact-sheet sheet.png", "must end in .html"),
        (". --directory . --contact-sheet sheet.html", "--directory does not apply"),
        ("sdumla --contact-sheet sheet.html", "does not apply to sdumla"),
    ],
)
def test_wrong_arguments_are_explained(bob, words, message):
    bob(f"{INSPECT} {words}", fails=message)
    assert not list(Path().iterdir())
