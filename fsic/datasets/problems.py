"""The problems of Jitkrittum, Szabó and Gretton (2017). Each returns x and y, as n-row matrices."""

import numpy as np

from fsic.runtime.arrays import Floats, Seed
from fsic.runtime.checks import check_count


def independent_gaussians(
    n: int, *, dx: int = 1, dy: int = 1, rng: Seed = None
) -> tuple[Floats, Floats]:
    """Standard normal x and y with nothing in common, for checking a test's level."""
    generator, n = np.random.default_rng(rng), check_count("n", n)
    x = generator.normal(size=(n, check_count("dx", dx)))
    return x, generator.normal(size=(n, check_count("dy", dy)))


def sinusoid(n: int, *, omega: float = 1.0, rng: Seed = None) -> tuple[Floats, Floats]:
    """Density proportional to 1 + sin(ωx) sin(ωy) on (-π, π)². A larger ω is harder to see."""
    generator = np.random.default_rng(rng)
    x, y = generator.uniform(-np.pi, np.pi, size=(2, check_count("n", n), 1))
    # The densities at y and -y add up to a constant, so a rejected point is simply mirrored.
    kept = generator.uniform(-1, 1, size=(n, 1)) < np.sin(omega * x) * np.sin(omega * y)
    return x, np.where(kept, y, -y)


def gaussian_sign(n: int, *, dx: int = 2, rng: Seed = None) -> tuple[Floats, Floats]:
    """y is |noise| times the signs of all of x's columns, so no subset of them says anything."""
    x, noise = independent_gaussians(n, dx=dx, rng=rng)
    return x, np.copysign(noise, x.prod(axis=1, keepdims=True))


def rotation(n: int, *, angle: float = np.pi / 4, rng: Seed = None) -> tuple[Floats, Floats]:
    """A uniform square turned by ``angle`` radians: uncorrelated, but dependent."""
    a, b = np.random.default_rng(rng).uniform(-1, 1, size=(2, check_count("n", n), 1))
    return a * np.cos(angle) - b * np.sin(angle), a * np.sin(angle) + b * np.cos(angle)
