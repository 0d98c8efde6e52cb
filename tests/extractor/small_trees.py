"""Small folders in the layouts of the paper's data sets."""

import csv
import itertools

from clapper.rc import UserDefaults
from PIL import Image

FINGERS = list(itertools.product(("left", "right"), ("index", "middle", "ring")))


def configure(settings):
    """What `bob config set` does; that command keeps to the file that it found on import."""
    rc = UserDefaults("bobrc.toml")
    rc.update({key: str(value) for key, value in settings.items()})
    rc.write()


def rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def save(image, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, quality=95)


def orl(shared, person, number):
    return Image.open(shared / "raw" / "orl" / f"s{person}" / f"{number}.pgm")


def orl_as_sdumla(shared, root, tested, trained):
    """Each ORL person is one finger. `tested` and `trained` are ranges of ORL persons."""
    for first, persons in ((1, tested), (54, trained)):
        for (place, person), number in itertools.product(enumerate(persons), range(1, 7)):
            hand, finger = FINGERS[place % 6]
            image = orl(shared, person, number).resize((320, 240)).convert("RGB")
            save(image, root / f"{first + place // 6:03}" / hand / f"{finger}_{number}.bmp")
    return root
