"""MOBIO's voices, from the folder that `bob config` names."""

from bob.bio.cancelable.database import MobioVoiceDatabase
from bob.bio.cancelable.database.words import report_plainly

report_plainly()
database = MobioVoiceDatabase()
