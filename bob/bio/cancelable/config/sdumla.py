"""SDUMLA-HMT's finger veins, from the folder that `bob config` names."""

from bob.bio.cancelable.database import SdumlaDatabase
from bob.bio.cancelable.database.words import report_plainly

report_plainly()
database = SdumlaDatabase()
