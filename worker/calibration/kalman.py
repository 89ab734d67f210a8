"""A constant-velocity Kalman filter for the head's pose, on frames that keep no fixed rate."""

from array import array

import numpy as np

from worker.arrays import Floats

NOISE_RAD = 0.008
"""Of one measured angle."""
AGILITY = 0.005
"""The spectral density of angular acceleration, in rad² / s³."""
RESTART_RAD = 0.035
"""A surprise this large is a real, quick turn: the filter jumps there rather than trail it."""
RESTART_S = 0.5


def filter_rotation(time_ms: Floats, rotation: Floats) -> Floats:
    """Steady (n, 3) rotation vectors, each from its own and earlier rows. NaN rows stay NaN."""
    rows = np.flatnonzero(np.isfinite(rotation[:, 0]))
    noise = NOISE_RAD**2
    steady = array("d")
    last_s = -np.inf
    x = y = z = vx = vy = vz = 0.0
    # The axes share one covariance: of the angle, between angle and rate, and of the rate.
    pp = pv = vv = 0.0
    columns = np.vstack([time_ms[rows] / 1000, rotation[rows].T])
    for time_s, mx, my, mz in zip(*(column.data for column in columns), strict=True):
        dt, last_s = min(time_s - last_s, RESTART_S), time_s
        ex, ey, ez = mx - x - vx * dt, my - y - vy * dt, mz - z - vz * dt
        if dt >= RESTART_S or ex * ex + ey * ey + ez * ez > RESTART_RAD**2:
            x, y, z, vx, vy, vz = mx, my, mz, 0.0, 0.0, 0.0
            pp, pv, vv = noise, 0.0, 0.1
        else:
            pp += dt * (2 * pv + dt * vv) + AGILITY * dt**3 / 3
            pv += dt * vv + AGILITY * dt**2 / 2
            kept, rate = noise / (pp + noise), pv / (pp + noise)
            x, y, z = mx - kept * ex, my - kept * ey, mz - kept * ez
            vx, vy, vz = vx + rate * ex, vy + rate * ey, vz + rate * ez
            pp, pv, vv = kept * pp, kept * pv, vv + AGILITY * dt - rate * pv
        steady.extend((x, y, z))
    result = np.full(rotation.shape, np.nan)
    result[rows] = np.reshape(steady, (-1, 3))
    return result
