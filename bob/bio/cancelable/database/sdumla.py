"""The finger veins of SDUMLA-HMT."""

from itertools import product

from .folder import FolderDatabase, Record

_PERSONS = 106
_TEST_PERSONS = 53


class SdumlaDatabase(FolderDatabase):
    """SDUMLA-HMT finger veins: persons 001 to 053 are evaluated, and 054 to 106 train.

    Each finger is a subject. The paper compares the fingers of one person with each other, so a
    finger is also its own ``person_id``. See :class:`FolderDatabase` for the parameters.
    """

    name = "sdumla"
    setting = "bob.db.sdumla.directory"
    extensions = (".bmp",)
    note = "The paper's Table I counts ordered pairs, which are twice these."
    _depth = 3

    def catalogue(self) -> list[Record]:
        fingers = product(range(1, _PERSONS + 1), ("left", "right"), ("index", "middle", "ring"))
        records = []
        for person, hand, finger in fingers:
            subject = f"{person:03}/{hand}/{finger}"
            group = "dev" if person <= _TEST_PERSONS else "train"
            records += [Record(f"{subject}_{i}", subject, subject, group) for i in range(1, 7)]
        return records
