"""Dawid and Skene's model of voters who each confuse the tags in their own way."""

import numpy as np
from numpy.typing import NDArray

_ROUNDS = 3
# Each voter is taken to have given this many more tags of each true kind, as everyone does.
_SMOOTHING = 5
# Keeps a confusion that nobody has made from ruling a tag out.
_FLOOR = 1e-6

Integers = NDArray[np.int64]


def tag_posteriors(
    token: Integers, voter: Integers, tag: Integers, copies: Integers
) -> NDArray[np.float64]:
    """Estimate the true tag of each token, by expectation-maximisation from the vote shares.

    Args:
        token: For each vote, the number of its token. Every token has at least one.
        voter: For each vote, the number of its voter.
        tag: For each vote, the number of the tag that was given.
        copies: For each token, how many tokens with just those votes it stands for.

    Returns:
        The probability of each tag, with a row for each token.
    """
    tokens, voters, tags = len(copies), int(voter.max()) + 1, int(tag.max()) + 1
    votes = np.bincount(token * tags + tag, minlength=tokens * tags).reshape(tokens, tags)
    posterior: NDArray[np.float64] = votes / votes.sum(axis=1, keepdims=True)
    said = voter * tags + tag
    for _ in range(_ROUNDS):
        weights = posterior * copies[:, None]
        belief = np.empty_like(posterior)
        for truth in range(tags):
            counts = np.bincount(said, weights[token, truth], voters * tags).reshape(voters, tags)
            everyone = counts.sum(axis=0) + _FLOOR
            counts += _SMOOTHING * everyone / everyone.sum()
            confusion = np.log(counts / counts.sum(axis=1, keepdims=True))
            belief[:, truth] = np.bincount(token, confusion.ravel()[said], tokens)
        belief += np.log(weights.sum(axis=0) + _FLOOR)
        posterior = np.exp(belief - belief.max(axis=1, keepdims=True))
        posterior /= posterior.sum(axis=1, keepdims=True)
    return posterior
