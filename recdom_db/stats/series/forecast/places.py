"""What is known of a site, or of a trial at it, as numbers by which two can be alike."""

from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.special import ndtri

from recdom_db.model.arrays import Array
from recdom_db.model.outlines import on_the_globe


@dataclass(frozen=True)
class Places:
    """Sites, or trials at them. A code of −1, or NaN, is not known, and is like nothing else."""

    site: Array
    features: Array
    """Places × attributes × features, centred, with zeros for an attribute that is not known."""
    position: Array
    """In km from the earth's centre."""
    zone: Array
    kind: Array
    """Of response: the mixture's lasting group."""
    usual_level: Array
    """The log of its usual yield, in standard deviations from the mean."""
    season: Array
    trial_level: Array
    """The trial's departure from its site's usual level."""
    site_weight: Array
    """A multiple of the variance between sites: more for an unusual site, and less for a mean of many."""
    trial_weight: Array
    market: Array
    """Which prices hold there. It has no part in the forecast."""

    def __len__(self) -> int:
        return len(self.site)

    @classmethod
    def of(cls, features: Array, coordinates: Array) -> "Places":
        """Sites with no record. `coordinates` are latitude and longitude, in degrees."""
        unknown = np.full(len(features), -1)
        zeros = np.zeros(len(features))
        return cls(
            site=unknown,
            features=features,
            position=on_the_globe(coordinates),
            zone=unknown,
            kind=unknown,
            usual_level=zeros,
            season=unknown,
            trial_level=zeros,
            site_weight=zeros + 1,
            trial_weight=zeros + 1,
            market=unknown + 1,
        )

    @property
    def is_described(self) -> Array:
        """Something is known of it, apart from its yields."""
        return np.asarray(self.features.any(axis=(1, 2)) | np.isfinite(self.position).all(axis=1))

    def take(self, rows: Array | slice) -> "Places":
        return Places(*(getattr(self, each.name)[rows] for each in fields(self)))

    def without_record(self) -> "Places":
        """As new farms, of which nothing is known that came from their yields."""
        return replace(self, site=np.full(len(self), -1))


def smooth_features(values: Array, known: Array) -> Array:
    """A measurement as a trend and two bends, on the scale of its quantiles among the `known` values.

    No forecast then runs on beyond the range of the trials, and no one extreme site can set the slope.
    """
    distinct, counts = np.unique(known[np.isfinite(known)], return_counts=True)
    quantiles = (np.cumsum(counts) - counts / 2) / counts.sum()

    def basis(q: Array) -> Array:
        return np.column_stack([ndtri(q), 0.5 * np.cos(2 * np.pi * q), 0.35 * np.cos(3 * np.pi * q)])

    centre = counts @ basis(quantiles) / counts.sum()
    return np.asarray(np.nan_to_num(basis(np.interp(values, distinct, quantiles)) - centre))


def class_features(values: Array, known: Array) -> Array:
    """A category's 0/1 columns, centred. A class that no trial had counts as not known."""
    shares = np.nanmean(known, axis=0)
    is_known = np.nan_to_num(values) @ (shares > 0) > 0
    return np.asarray(np.where(is_known[:, None], values - shares, 0) / np.sqrt(max(1 - shares @ shares, 0.1)))
