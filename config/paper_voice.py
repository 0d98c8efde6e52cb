"""The paper's voice experiment. Set the two paths below, then run:

    cancelable extract paper_voice.py paper_voice.py -o voice.npz
    cancelable benchmark --config paper_voice.py -o results/voice

For one scheme's score file: bob bio pipeline simple paper_voice.py biohash stolen-token
"""

from bob.bio.cancelable.database import MobioVoiceDatabase
from bob.bio.cancelable.extractor import EcapaTdnn, plain_pipeline

# None takes the path from `bob config`.
database = MobioVoiceDatabase(directory=None)
pipeline = plain_pipeline(EcapaTdnn(weights=None))

# The benchmark's options.
data = ["voice.npz"]
schemes = ["paper"]
pairs = "paper"
