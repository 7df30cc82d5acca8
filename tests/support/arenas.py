"""Made-up votes on language models."""

from dataclasses import replace
from functools import partial

import numpy as np

from stream.columns.annotations import LabelColumn
from stream.columns.matches import AWAY, DRAW, HOME
from stream.models.settings import ARENA_MODELS, check_settings
from tests.support.histories import season


def strengths(models):
    return np.linspace(-1, 1, models)


def votes(count, *, models=8, voters=10, length_effect=0.0, ties=0.0, seed=0):
    """Model 0 is the weakest, and writes the most words. Voter n is called "vn"."""
    history = season(count, teams=models, dated=False, scores=False, seed=seed)
    matches, random = history.matches, np.random.default_rng([1, seed])
    sides = np.column_stack([matches["home"], matches["away"]])
    words = np.exp(random.normal(5 - 0.5 * strengths(models)[sides], 0.5)).round()
    style = (words[:, 0] - words[:, 1]) / words.sum(axis=1)
    gap = strengths(models)[sides] @ [1, -1] + length_effect * style / style.std()
    matches["outcome"] = np.where(gap > random.logistic(size=count), HOME, AWAY)
    matches["outcome"][random.random(count) < ties] = DRAW
    return labelled(
        replace(
            history,
            settings=check_settings(ARENA_MODELS),
            paired_numbers={"words": words.__getitem__},
        ),
        voter=[f"v{n}" for n in random.integers(voters, size=count)],
    )


def labelled(history, **labels):
    columns = {name: partial(_read, np.array(texts)) for name, texts in labels.items()}
    return replace(history, own_labels={**history.own_labels, **columns})


def _read(texts, indices):
    distinct, codes = np.unique(np.append("", texts[indices]), return_inverse=True)
    return LabelColumn(codes[1:], distinct.tolist())
