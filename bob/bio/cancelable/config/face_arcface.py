"""ArcFace, cropped by the annotations of the database that comes before it."""

from bob.bio.cancelable.database.words import report_plainly
from bob.bio.cancelable.extractor import ArcFace, plain_pipeline

report_plainly()
pipeline = plain_pipeline(
    ArcFace(
        annotation_type=getattr(globals().get("database"), "annotation_type", "eyes-center"),
        fixed_positions=getattr(globals().get("database"), "fixed_positions", None),
    )
)
