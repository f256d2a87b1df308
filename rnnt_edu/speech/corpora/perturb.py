"""Random changes to training speech, so that no recording is heard twice."""

import numpy as np

MFCC_NOISE = 0.3  # standard deviations


def perturb(
    features: np.ndarray, spread: np.ndarray, rng: np.random.Generator, *, noise: float = MFCC_NOISE
) -> np.ndarray:
    """Change the tempo, the microphone and the details of features (frames, coefficients).

    `spread` (coefficients,) is the training set's standard deviation, and scales the changes.
    """
    length = round(len(features) * rng.uniform(0.75, 1.3))
    stretched = features[((np.arange(length) + rng.random()) * len(features) / length).astype(int)]
    # A microphone multiplies the spectrum, which adds the same vector to every frame.
    microphone = 0.3 * rng.standard_normal(len(spread), dtype=np.float32)
    details = noise * rng.standard_normal(stretched.shape, dtype=np.float32)
    return stretched + spread * (microphone + details)
