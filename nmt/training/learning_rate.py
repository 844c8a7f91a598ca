"""The learning-rate schedule: a short linear warm-up, and then a linear decay towards zero.

`Optimizer.step` multiplies the setting `learning_rate` by `rate_factor`. For another schedule, change that function.
"""

WARMUP_SHARE, MOST_WARMUP_STEPS = 0.08, 150


def rate_factor(step: int, total: int) -> float:
    """Returns the share of the peak learning rate for update `step` (from 0) of `total`.

    It rises during a short warm-up, and then falls in a straight line towards zero.
    """
    warmup = max(1, min(MOST_WARMUP_STEPS, round(WARMUP_SHARE * total)))
    rising, falling = (step + 1) / warmup, (total - step) / max(1, total - warmup + 1)
    return min(rising, falling)
