"""A model of voices: `cancelable extract voices my_voice.py -o voices.npz`."""

from speechbrain.inference import EncoderClassifier

model = EncoderClassifier.from_hparams("speechbrain/spkrec-ecapa-voxceleb")


def embed(paths):
    # One at a time, so that no recording is padded. load_audio gives mono at the model's rate.
    return [model.encode_batch(model.load_audio(path)[None]) for path in paths]
