"""The paper's finger-vein experiment. Set the two paths below, then run:

    cancelable train vein --directory DIR -o vein.safetensors
    cancelable extract paper_vein.py paper_vein.py -o vein.npz
    cancelable benchmark --config paper_vein.py -o results/vein

For one scheme's score file: bob bio pipeline simple paper_vein.py biohash stolen-token
"""

from bob.bio.cancelable.database import SdumlaDatabase
from bob.bio.cancelable.extractor import VeinDenseNet, plain_pipeline

# None takes the path from `bob config`.
database = SdumlaDatabase(directory=None)
pipeline = plain_pipeline(VeinDenseNet(weights=None))

# The benchmark's options.
data = ["vein.npz"]
schemes = ["paper"]
pairs = "paper"
