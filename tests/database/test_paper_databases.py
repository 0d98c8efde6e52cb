"""The four data sets, on trees of empty files with the real names."""

import csv
import logging
import os
import shutil
from collections import Counter

import numpy as np
import pytest
from clapper.rc import UserDefaults
from click.testing import CliRunner
from PIL import Image

from bob.bio.cancelable.database import (
    CasiaThousandDatabase,
    MobioFaceDatabase,
    MobioVoiceDatabase,
    SdumlaDatabase,
)
from bob.bio.cancelable.database.casia import read_exclusions
from bob.bio.cancelable.database.mobio import read_eyes
from bob.bio.cancelable.errors import InputError
from bob.bio.cancelable.script.main import cancelable


def touch(root, names):
    for folder in {os.path.dirname(name) for name in names}:
        os.makedirs(f"{root}/{folder}", exist_ok=True)
    for name in names:
        os.close(os.open(f"{root}/{name}", os.O_CREAT))
    return root


def configure(key, value, file="bobrc.toml"):
    rc = UserDefaults(file)
    rc[key] = str(value)
    rc.write()


def scored_pairs(database, group="dev"):
    """The mated and non-mated comparisons that Bob would make."""
    subjects = {ref.template_id: ref.subject_id for ref in database.references(group)}
    probes = database.probes(group)
    mated = Counter(subjects[ref] == p.subject_id for p in probes for ref in p.references)
    return mated[True], mated[False]


def keys(sets):
    return [sample.key for own in sets for sample in own]


def inspect(*arguments):
    result = CliRunner().invoke(cancelable, ["inspect", *map(str, arguments)])
    return result.exit_code, " ".join(result.output.split())


@pytest.fixture(scope="module")
def listing(shared):
    return lambda name: (shared / "listings" / name).read_text().split()


@pytest.fixture(scope="module")
def mobio(listing, tmp_path_factory):
    trees = {"IMAGES_PNG": "png", "IMAGE_ANNOTATIONS": "pos", "AUDIO": "wav"}
    names = [f"{tree}/{name}.{end}" for name in listing("mobio.txt") for tree, end in trees.items()]
    return touch(tmp_path_factory.mktemp("mobio"), names)


@pytest.fixture(scope="module")
def casia(listing, tmp_path_factory):
    names = [f"CASIA/CASIA/{name}" for name in listing("casia-iris-thousand.txt")]
    return touch(tmp_path_factory.mktemp("casia"), names)


@pytest.fixture
def sdumla(listing, tmp_path):
    return touch(tmp_path / "Finger Vein Database", listing("sdumla.txt"))


@pytest.mark.parametrize("kind", [MobioFaceDatabase, MobioVoiceDatabase])
def test_mobio_selects_the_papers_files_groups_and_purposes(kind, mobio, listing):
    expected = [tuple(row) for row in csv.reader(listing("mobio-paper.csv")[1:])]
    database = kind(mobio)
    assert keys(database.references()) == [path for path, _, _ in expected]
    assert scored_pairs(database) == (1_516_300, 11_175)
    assert database.background_model_samples() == []
    assert database.source == database.name

    database.protocol = "enrol-probe"
    found = [(sample.key, "world", "train") for sample in database.background_model_samples()]
    for group in ("dev", "eval"):
        found += [(key, group, "enroll") for key in keys(database.references(group))]
        found += [(key, group, "probe") for key in keys(database.probes(group))]
    assert sorted(found) == sorted(expected)
    assert scored_pairs(database, "eval") == (58 * 105, 58 * 105 * 57)
    assert database.source == ""


def test_mobio_takes_the_keys_that_bob_users_have_set(mobio, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    configure("bob.db.mobio.directory", mobio / "IMAGES_PNG")
    with pytest.raises(InputError, match=r"bob config set bob\.db\.mobio\.annotation_directory"):
        MobioFaceDatabase().references()
    configure("bob.db.mobio.annotation_directory", mobio / "IMAGE_ANNOTATIONS")
    assert len(MobioFaceDatabase().references()) == 20_600
    configure("bob.db.mobio.audio.directory", mobio, "~/.bobrc")
    assert MobioVoiceDatabase().directory == mobio
    configure("bob.db.mobio.audio.directory", mobio / "AUDIO")
    assert MobioVoiceDatabase().directory == mobio / "AUDIO"


def test_mobio_prefers_the_configured_extension(tmp_path):
    stem = touch(tmp_path, ["f214_01_p01_i0_0.pos"]) / "f214_01_p01_i0_0"
    Image.new("L", (4, 4), 10).save(f"{stem}.png")
    Image.new("L", (4, 4), 200).save(f"{stem}.JPG")
    assert MobioFaceDatabase(tmp_path, allow_incomplete=True).all_samples()[0].data.max() == 10
    configure("bob.db.mobio.extension", ".jpg")
    assert MobioFaceDatabase(tmp_path, allow_incomplete=True).all_samples()[0].data.max() == 200


def test_sdumla_counts_and_training_persons(sdumla):
    database = SdumlaDatabase(sdumla)
    assert len({reference.subject_id for reference in database.references()}) == 318
    assert scored_pairs(database) == (4_770, 50_403)
    assert {int(key[:3]) for key in keys(database.references())} == set(range(1, 54))
    assert {int(s.key[:3]) for s in database.background_model_samples()} == set(range(54, 107))
    assert scored_pairs(SdumlaDatabase(sdumla, "enrol-probe")) == (318 * 5, 318 * 5 * 317)


def test_a_copy_may_have_more_folders_another_case_and_apple_litter(listing, tmp_path):
    names = [f"top/FINGER VEIN DATABASE/{name.upper()}" for name in listing("sdumla.txt")]
    litter = ["top/__MACOSX/001/left/index_1.bmp", "top/001/left/._index_1.bmp", "top/Thumbs.db"]
    touch(tmp_path, names + litter)
    (tmp_path / "top" / "loop").symlink_to(tmp_path)
    assert scored_pairs(SdumlaDatabase(tmp_path)) == (4_770, 50_403)
    touch(tmp_path, ["other/001/left/index_1.bmp"])
    with pytest.raises(InputError, match="could be the sample 001/left/index_1"):
        SdumlaDatabase(tmp_path).references()


def test_a_casia_selection_of_the_papers_size(casia, tmp_path):
    # Both eyes of 218 persons and one eye of 21 more keep six images; the others keep five.
    gone = [(p, "R") for p in range(968, 1000)] + [(p, "L") for p in range(989, 1000)]
    exclude = tmp_path / "exclude.txt"
    exclude.write_text("\n".join(f"S5{p}{side}0{i}" for p, side in gone for i in range(0, 10, 2)))
    unwrapped = touch(tmp_path / "unwrapped", [f"{p.stem}.png" for p in casia.rglob("*.jpg")])
    database = CasiaThousandDatabase(unwrapped=unwrapped, exclude=exclude, allow_incomplete=True)
    samples = database.all_samples("dev")
    assert len({sample.subject_id for sample in samples}) == 457
    assert len({sample.person_id for sample in samples}) == 239
    assert scored_pairs(database) == (6_855, 103_978)
    assert len(samples) + len(database.dropped) == 5_000
    assert min(int(sample.person_id) for sample in samples) == 750
    assert {int(s.person_id) for s in database.background_model_samples()} == set(range(750))


def test_casia_selection_gives_a_reason_for_each_image(tmp_path):
    pytest.importorskip("cv2")
    pytest.importorskip("timm")
    originals = [f"750/{side}/S5750{side}0{i}.jpg" for side in "LR" for i in range(10)]
    touch(tmp_path / "eyes", originals)
    plain = np.full((480, 640), 100, np.uint8)
    for name in originals[1:13]:
        Image.fromarray(plain).save(tmp_path / "eyes" / name)
    plain[100:140, 100:140] = 255
    Image.fromarray(plain).save(tmp_path / "eyes" / originals[1])
    touch(
        tmp_path / "strips", [f"S5750{side}0{i}.bmp" for side in "LR" for i in {*range(10)} - {2}]
    )
    database = CasiaThousandDatabase(
        tmp_path / "eyes", unwrapped=tmp_path / "strips", allow_incomplete=True
    )
    assert [key[-3:] for key in keys(database.references())] == [f"L0{i}" for i in range(3, 9)]
    reasons = {key[-3:]: reason.partition(":")[0] for key, reason in database.dropped.items()}
    assert [reasons[image] for image in ("L00", "L01", "L02", "L09", "R00")] == [
        "could not be loaded",
        "glasses",
        "segmentation failed",
        "comes after the eye's first six usable images",
        "the eye has fewer than six usable images",
    ]


def test_an_incomplete_copy_is_refused_unless_allowed(sdumla, caplog):
    shutil.rmtree(sdumla / "002")
    with pytest.raises(InputError, match=r"lacks 36 of its files, such as 002/left/index_1\.bmp"):
        SdumlaDatabase(sdumla).references()
    with caplog.at_level(logging.WARNING, "bob.bio.cancelable"):
        assert scored_pairs(SdumlaDatabase(sdumla, allow_incomplete=True))[0] == 312 * 15
    assert caplog.text.count("is incomplete") == 1


def test_inspect_counts_beside_the_paper(mobio, casia):
    status, text = inspect("cancelable-mobio-face", "--directory", mobio)
    assert status == 0
    assert "samples 20,600 20,600 mated pairs 1,516,300 1,516,300 non-mated pairs 11,175 11" in text
    status, text = inspect("casia-thousand", "--directory", casia)
    assert status == 0
    assert "subjects 500 457 samples 5,000 2,742 mated pairs 22,500 6,855" in text
    assert "before selection" in text
    assert "missing for training: 5 026/L/S5026L06.jpg" in text


def test_inspect_names_missing_files(sdumla):
    shutil.rmtree(sdumla / "002")
    configure("bob.db.sdumla.directory", sdumla)
    status, text = inspect("sdumla")
    assert status == 1
    assert "subjects 312 318" in text
    assert "benchmark: 36 002/left/index_1.bmp" in text
    assert "and 16 more" in text
    assert "002/right/ring_6.bmp" in inspect("sdumla", "--all")[1]


def test_inspect_explains_a_wrong_folder_or_option(tmp_path):
    assert "bob config set bob.db.sdumla.directory" in inspect("sdumla")[1]
    assert "holds no file of sdumla" in inspect("sdumla", "--directory", tmp_path)[1]
    assert "--annotations does not apply" in inspect("sdumla", "--annotations", tmp_path)[1]


@pytest.mark.parametrize("text", ["10 20 30.5 22\n", "\ufeff\r\n 10\t20  30.5 22 \r\nmore"])
def test_eye_positions_are_read_as_bobs_y_x(tmp_path, text):
    (tmp_path / "a.pos").write_text(text, "utf-8")
    assert read_eyes(tmp_path / "a.pos") == {"reye": (20, 10), "leye": (22, 30.5)}


@pytest.mark.parametrize("text", ["", "10 20 30", "10,5 20 30 22", "10 nan 30 22", "30 20 10 22"])
def test_bad_eye_positions_are_refused(tmp_path, text):
    (tmp_path / "a.pos").write_text(text)
    with pytest.raises(InputError, match=r"a\.pos must"):
        read_eyes(tmp_path / "a.pos")


def test_exclusion_lists_take_names_in_any_form(tmp_path):
    path = tmp_path / "list.csv"
    lines = [
        "\ufeffsample;why",
        "s5750l03.JPG;blur # not S5999L00",
        "",
        r'"C:\x\751\R\S5751R09.jpg"',
    ]
    path.write_text("\r\n".join(lines), "utf-8")
    assert read_exclusions(path) == {"750/L/S5750L03", "751/R/S5751R09"}
    for text, encoding in (("S5750L03\nS5750L3", "utf-8"), ("\nS5750L03", "utf-16")):
        path.write_text(text, encoding)
        with pytest.raises(InputError, match="names no image"):
            read_exclusions(path)
