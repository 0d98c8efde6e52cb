"""Switch the database before this word from the paper's pairs to enrolment and probes."""

from bob.bio.cancelable.database import PairedDatabase
from bob.bio.cancelable.database.words import change

change(globals(), "enrol-probe", PairedDatabase, protocol="enrol-probe")
