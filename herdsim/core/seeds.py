"""The seed of a run."""

import secrets


def chosen_seed(seed: int | None) -> int:
    """The user's seed, or else a fresh one."""
    return secrets.randbits(32) if seed is None else int(seed)
