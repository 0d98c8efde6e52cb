"""Let the database before this word run although some of its files are missing."""

from bob.bio.cancelable.database import FolderDatabase
from bob.bio.cancelable.database.words import change

change(globals(), "allow-incomplete", FolderDatabase, allow_incomplete=True)
