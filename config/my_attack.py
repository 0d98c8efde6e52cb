"""An attack of one's own: `cancelable benchmark --attack my_attack.py`."""

from bob.bio.cancelable.attacks import Attack


class Lookalikes(Attack):
    """Averages made-up embeddings, weighted by how well they match the victim's templates."""

    def invert(self, knowledge, leaks):
        """Return one embedding for each victim. A leak has a template of each, under one key."""
        X = knowledge.samples(2000 * knowledge.effort)
        scores = sum(knowledge.under(leak.key_id).scores(leak.templates, X) for leak in leaks)
        return (scores - scores.mean(axis=1, keepdims=True)) @ X
