"""Coasts and borders: those that ship with the program, or the user's own."""

import gzip
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from recdom_db.model.arrays import Array
from recdom_db.model.errors import RecdomError
from recdom_db.model.messages import say
from recdom_db.model.release import bundled

_EARTH_KM = 6371.0
KM_IN_A_DEGREE = _EARTH_KM * np.pi / 180


def on_the_globe(coordinates: Array) -> Array:
    """From rows of latitude and longitude to km from the earth's centre."""
    latitude, longitude = np.radians(coordinates).T
    around = np.cos(latitude)
    direction = [around * np.cos(longitude), around * np.sin(longitude), np.sin(latitude)]
    return np.asarray(_EARTH_KM * np.column_stack(direction))


@dataclass(frozen=True)
class Outlines:
    """Each is points × (longitude, latitude). One that crosses the date line runs on past 180°."""

    areas: Sequence[Array]
    lines: Sequence[Array] = ()

    def within(self, west: float, south: float, east: float, north: float) -> "Outlines":
        """Those that may show in this frame, moved round the globe into it."""
        shapes = [*self.areas, *self.lines]
        low, high = self._bounds
        areas: list[Array] = []
        lines: list[Array] = []
        for turn in np.array([[-360, 0], [0, 0], [360, 0]]):
            for at in np.flatnonzero(((low + turn <= [east, north]) & (high + turn >= [west, south])).all(axis=1)):
                (areas if at < len(self.areas) else lines).append(shapes[at] + turn)
        return Outlines(areas, lines)

    @cached_property
    def _bounds(self) -> tuple[Array, Array]:
        shapes = [*self.areas, *self.lines]
        low, high = (np.reshape([end(each, axis=0) for each in shapes], (-1, 2)) for end in (np.min, np.max))
        return low, high

    def is_near_land(self, longitude: float, latitude: float, degrees: float) -> bool:
        """It is within so many degrees of a corner, or a line due east of it crosses a ring an odd number of times."""
        for area in self.within(longitude - degrees, latitude - degrees, longitude + degrees, latitude + degrees).areas:
            x, y = (area - [longitude, latitude]).T
            edges = np.flatnonzero((y[:-1] > 0) != (y[1:] > 0))
            crossings = x[edges] - y[edges] * np.diff(x)[edges] / np.diff(y)[edges]
            if (crossings > 0).sum() % 2 or np.hypot(x, y).min() < degrees:
                return True
        return False


@cache
def world() -> Outlines:
    """TopoJSON has each border once, as an arc of steps. A ring names its arcs, with ~n for the n-th backwards."""
    topology = json.loads(gzip.decompress((bundled("reports") / "outlines" / "countries-50m.json.gz").read_bytes()))
    transform = topology["transform"]
    arcs = [np.cumsum(arc, axis=0) * transform["scale"] + transform["translate"] for arc in topology["arcs"]]
    areas: list[Array] = []
    for country in topology["objects"]["countries"]["geometries"]:
        for polygon in [country["arcs"]] if country["type"] == "Polygon" else country["arcs"]:
            areas += (np.vstack([arcs[at] if at >= 0 else arcs[~at][::-1] for at in ring]) for ring in polygon)
    return Outlines([_unwrapped(area) for area in areas])


def _unwrapped(points: Array) -> Array:
    return np.column_stack([np.unwrap(points[:, 0], period=360), points[:, 1]])


def read_outlines(path: Path) -> Outlines:
    """The polygons and lines of a GeoJSON file."""
    try:
        shapes = [
            (is_area, np.array(points, float)[:, :2]) for is_area, points in _shapes(json.loads(path.read_bytes()))
        ]
    except OSError as error:
        raise RecdomError(
            say("{path} cannot be read: {reason}. Check the path.", path=path, reason=error.strerror)
        ) from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise RecdomError(say("{path} is not GeoJSON. In QGIS, export the layer in that format.", path=path)) from None
    if not shapes:
        raise RecdomError(say("{path} has no polygons or lines. Give a file of borders, and not of points.", path=path))
    if not all((np.abs(points) <= [360, 90.001]).all() for _, points in shapes):
        raise RecdomError(say("{path} is not in degrees of longitude and latitude. Export it in EPSG:4326.", path=path))
    return Outlines(*([_unwrapped(points) for is_area, points in shapes if is_area == kind] for kind in (True, False)))


def _shapes(item: Mapping[str, Any] | None) -> Iterator[tuple[bool, Any]]:
    """Each ring or line, with whether it is a ring."""
    if item is None:
        return
    match item["type"]:
        case "FeatureCollection" | "GeometryCollection":
            for each in item.get("features") or item.get("geometries", ()):
                yield from _shapes(each)
        case "Feature":
            yield from _shapes(item["geometry"])
        case "Polygon" | "MultiLineString":
            yield from ((item["type"] == "Polygon", each) for each in item["coordinates"])
        case "MultiPolygon":
            yield from ((True, ring) for polygon in item["coordinates"] for ring in polygon)
        case "LineString":
            yield False, item["coordinates"]
