"""What sets domains apart in their sites' attributes, and the key that places a farm by them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from recdom_db.model.arrays import Array
from recdom_db.model.result import Grid, Shown, Table
from recdom_db.model.wording import amount, listing
from recdom_db.services.attributes import Encoding
from recdom_db.services.study import Study
from recdom_db.stats.cluster.key import Condition, Key, Rule, make_key, separation
from recdom_db.stats.inference import holm


@dataclass(frozen=True)
class Surroundings:
    """The attributes of the experiment's sites, a row for each site code."""

    encoding: Encoding
    values: Array

    @classmethod
    def of(cls, study: Study[Any]) -> "Surroundings":
        table = study.stored.site_attributes.reindex(study.experiment.trials["site_id"].unique())
        encoding = Encoding.of(table)
        return cls(encoding, encoding.encode(table))


@dataclass(frozen=True)
class Description:
    surroundings: Surroundings
    domains: Array
    """For each site code, its position in `names`, or −1."""
    names: tuple[str, ...]
    seed: int
    drawn_by: str | None = None
    """The attribute that the domains were drawn by, and which so predicts them without merit."""

    @cached_property
    def key(self) -> Key | None:
        return make_key(self.surroundings.values, self.domains, self.seed) if len(self.names) > 1 else None

    @property
    def useful_key(self) -> Key | None:
        return self.key if self.key and self.key.useful else None

    def sentence(self) -> str:
        if len(self.names) < 2:
            return ""
        if not self.surroundings.encoding.attributes:
            return (
                "No site attributes are stored, so there is no key for placing a farm. Import some with --kind sites."
            )
        if self.drawn_by:
            return f"A farm's {self.drawn_by} places it."
        if self.key is None:
            return "Too few sites have attributes for a key to be made."
        scores = (
            f"{self.key.accuracy:.0%} of held-out sites, against {self.key.baseline:.0%} "
            "for guessing the largest domain"
        )
        if not self.key.useful:
            return f"The sites' attributes do not predict their domains ({scores}), so no key is given."
        used = listing(self.attributes_in(self.key))
        return f"A key on {used} is right for {scores}."

    def attributes_in(self, key: Key) -> list[str]:
        encoding = self.surroundings.encoding
        columns = [condition.column for rule in key.rules for condition in rule.conditions]
        return list(dict.fromkeys(encoding.attributes[encoding.variable[column]].name for column in columns))

    def wording(self, rule: Rule) -> str:
        # A later limit on the same side of one attribute is the tighter one.
        tightest = {(each.column, each.above): each for each in rule.conditions}
        encoding = self.surroundings.encoding
        # And once a category is named, what it is not goes without saying.
        named = {
            encoding.variable[column]
            for column, above in tightest
            if above and encoding.attributes[encoding.variable[column]].categories
        }
        tightest = {
            (column, above): each
            for (column, above), each in tightest.items()
            if above or encoding.variable[column] not in named
        }
        return " and ".join(map(self._condition, tightest.values()))

    def _condition(self, condition: Condition) -> str:
        encoding, column = self.surroundings.encoding, condition.column
        attribute = encoding.attributes[encoding.variable[column]]
        if attribute.categories:
            category = encoding.columns[column].removeprefix(f"{attribute.name} = ")
            others = [each for each in attribute.categories if each != category]
            return (
                f"{attribute.name} is "
                f"{category if condition.above else others[0] if len(others) == 1 else f'not {category}'}"
            )
        if set(np.nan_to_num(self.surroundings.values[:, column])) <= {0, 1}:
            return f"{attribute.name}: {'yes' if condition.above else 'no'}"
        return (
            f"{attribute.name} {condition.threshold:g} or more"
            if condition.above
            else f"{attribute.name} under {condition.threshold:g}"
        )

    def tables(self) -> dict[str, Table]:
        grid = Grid(("attribute", "explained", "p_adjusted"), ("domain",), "typical")
        return {
            "key": Table("A key for placing a farm", self._key_rows),
            "description": Table("What sets the domains apart", self._description_rows, Shown.IN_FILES, grid=grid),
        }

    def _key_rows(self) -> pd.DataFrame:
        rules = self.useful_key.rules if self.useful_key else ()
        rows = [(self.wording(rule), self.names[rule.domain], rule.sites, rule.confidence) for rule in rules]
        return pd.DataFrame(rows, columns=["if", "domain", "sites", "confidence"])

    def _description_rows(self) -> pd.DataFrame:
        encoding, rows = self.surroundings.encoding, []
        columns = [
            self.surroundings.values[:, encoding.variable == number] for number in range(len(encoding.attributes))
        ]
        tests = np.array([separation(own, self.domains) for own in columns]).reshape(-1, 2)
        adjusted = holm(tests[:, 1])
        for number in np.argsort(tests[:, 1], kind="stable")[: np.isfinite(adjusted).sum()]:
            attribute = encoding.attributes[number]
            for label, name in enumerate(self.names):
                own = columns[number][(self.domains == label) & np.isfinite(columns[number]).all(axis=1)]
                if len(own) and attribute.categories:
                    typical = f"{attribute.categories[own.sum(axis=0).argmax()]} ({own.mean(axis=0).max():.0%})"
                else:
                    typical = (
                        f"{amount(np.median(own))} ({amount(own.min())} to {amount(own.max())})" if len(own) else ""
                    )
                rows.append((attribute.name, name, typical, tests[number, 0], adjusted[number]))
        return pd.DataFrame(rows, columns=["attribute", "domain", "typical", "explained", "p_adjusted"])
