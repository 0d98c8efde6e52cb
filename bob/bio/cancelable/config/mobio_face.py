"""MOBIO's faces, from the folder that `bob config` names."""

from bob.bio.cancelable.database import MobioFaceDatabase
from bob.bio.cancelable.database.words import report_plainly

report_plainly()
database = MobioFaceDatabase()
