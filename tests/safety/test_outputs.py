"""No command loses a file, leaves a stale one, or shows others what reveals embeddings."""

import os
import resource
import shutil
import stat
import sys
from pathlib import Path

import pytest

RELEASED = Path(__file__).parents[1] / "released"
BENCHMARK = "bio cancelable benchmark -s biohash --scenario stolen --no-attacks"
PROTECT = "bio cancelable protect embeddings.npz -k key.json -s biohash --scenario stolen"
COMPARE = "bio cancelable compare templates/biohash-stolen.npz templates/biohash-stolen.npz"


@pytest.fixture(autouse=True)
def released_files(bob):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)


@pytest.fixture
def no_drawing(monkeypatch):
    """Figures take most of a small run's time."""
    monkeypatch.setattr("bob.bio.cancelable.report.folder._contents", lambda *_: {})


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(bob, command, message):
    before = everything()
    bob(command, fails=message)
    assert everything() == before


@pytest.mark.parametrize("place", [shutil.copy, os.symlink, os.link])
@pytest.mark.parametrize(
    ("command", "name"),
    [
        (f"{BENCHMARK} -o out", "results.csv"),
        (f"{BENCHMARK} -o out", "results.json"),
        (f"{BENCHMARK} -o out", "report.html"),
        (f"{BENCHMARK} --write-scores -o out", "scores/synthetic-small/biohash-stolen.csv"),
        ("bio cancelable report results -o out", "results.csv"),
        ("bio cancelable report results -o out", "report.html"),
        (f"{PROTECT} --replace -o out/notes.npz", "notes.npz"),
        (f"{COMPARE} --replace -o out/scores.csv", "scores.csv"),
        (f"{COMPARE} --replace -o out/scores", "scores"),
        ("bio cancelable unlinkability scores.csv -o out/d.pdf", "d.pdf"),
    ],
)
def test_a_users_own_file_is_never_replaced(bob, command, name, place):
    Path("out", name).parent.mkdir(parents=True)
    Path("mine").write_text("probe,score\nann,1\n")
    place(Path("mine").absolute(), Path("out", name))
    refused(bob, command, "never replaced")


def test_neither_is_our_own_file_of_another_kind(bob):
    refused(bob, f"{PROTECT} --replace -o background.npz", "never replaced")
    refused(bob, f"{COMPARE} --replace -o key.json", "never replaced")
    refused(bob, f"{COMPARE} --replace -o results/results.csv", "never replaced")


def test_an_input_is_never_replaced(bob):
    os.symlink("results", "alias")
    os.link("embeddings.npz", "alias.npz")
    shutil.copytree("results", "other")
    refused(bob, f"{BENCHMARK} results/results.csv -o alias", "also an input")
    refused(bob, "bio cancelable report results other -o alias", "also an input")
    refused(bob, f"{PROTECT} --replace -o alias.npz", "also an input")


def test_an_output_that_cannot_be_written_is_refused_first(bob):
    os.mkfifo("pipe.csv")
    os.symlink("nowhere", "dangling.csv")
    refused(bob, f"{COMPARE} -o pipe.csv", "never replaced")
    refused(bob, f"{COMPARE} -o dangling.csv", "never replaced")
    refused(bob, f"{BENCHMARK} -o key.json/out", "is not a folder")


def test_stored_templates_are_replaced_only_when_asked(bob):
    stored = Path("templates/iom-grp-normal.npz")
    refused(bob, f"{PROTECT} -o {stored}", "--replace")
    bob(f"{PROTECT} -o {stored} --replace")
    assert stored.read_bytes() != (RELEASED / stored).read_bytes()


def test_scores_are_private_and_our_own_are_replaced(bob):
    bob(f"{COMPARE} -o scores.csv")
    assert stat.S_IMODE(Path("scores.csv").stat().st_mode) == 0o600
    bob(f"{COMPARE} -o scores.txt")
    refused(bob, f"{COMPARE} -o scores.txt", "--replace")  # It has no header to know it by.
    bob(f"{COMPARE} -o scores.txt --replace")


def test_no_scores_outlive_their_results(bob, no_drawing):
    def scores():
        return {path.relative_to("results/scores") for path in Path("results/scores").glob("*/*")}

    bob(f"{BENCHMARK} background.npz --write-scores --pairs all")
    first = scores()
    assert {Path("results/scores", name).stat().st_mode & 0o77 for name in first} == {0}
    bob(f"{BENCHMARK} background.npz --write-scores")
    assert scores() == first
    refused(bob, f"{BENCHMARK} absent.npz", "absent.npz")
    bob(f"{BENCHMARK} embeddings.npz --write-scores")
    assert scores() == {Path("embeddings", name.name) for name in first}
    Path("results/scores/embeddings/mine.csv").write_text("my,notes\n")
    bob(f"{BENCHMARK} embeddings.npz")
    assert scores() == {Path("embeddings/mine.csv")}


def test_a_merged_report_leaves_no_scores_of_another_run(bob, no_drawing):
    Path("both/scores/old").mkdir(parents=True)
    shutil.copy("scores.csv", "both/scores/old/biohash-stolen.csv")
    bob("bio cancelable report results -o both")
    assert not Path("both/scores").exists()


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (f"{PROTECT} --replace -o templates/centred.npz", "centred.npz"),
        (f"{COMPARE} -o scores.csv", "scores.csv"),
        (f"{BENCHMARK} background.npz --write-scores -o new", "new"),
    ],
)
def test_a_full_disk_gives_one_message(bob, command, name, monkeypatch):
    """A limit on the size of files makes the same writes fail."""
    ignored = []
    monkeypatch.setattr(sys, "unraisablehook", ignored.append)
    limits, before = resource.getrlimit(resource.RLIMIT_FSIZE), everything()
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        said = bob(command, fails="Cannot write")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert said.count("Cannot write") == 1 and name in said.partition("Cannot write")[2]
    assert "failed on" not in said and not ignored
    assert before.items() <= everything().items() and not list(Path().rglob(".partial*"))


def test_extract_keeps_to_the_same_rule(bob):
    Path("db.py").write_text(
        "from bob.bio.cancelable.database import EmbeddingDatabase\n"
        "database = EmbeddingDatabase('embeddings.npz')\n"
    )
    Path("out.npz.left-out.csv").write_text("my,notes\n")
    extract = "bio cancelable extract db.py face-arcface -o"
    refused(bob, f"{extract} templates/centred.npz", "never replaced")
    refused(bob, f"{extract} out.npz", "never replaced")
    refused(bob, f"{extract} embeddings.npz", "also an input")
