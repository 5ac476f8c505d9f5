"""The tables of an archive. The migrations create them, and a test checks that the two agree."""

from typing import Any

from sqlalchemy import (
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)
from sqlalchemy.schema import SchemaItem

_Type = type[Integer | Text | Double[float] | Boolean]

REVISION = "0002"

# Every constraint is named, because a batch migration on SQLite loses those that are not.
metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)


def _key(name: str, kind: _Type = Integer) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: _Type = Text) -> Column[Any]:
    return Column(name, kind, nullable=False)


def _link(table: str, *, key: bool = False, optional: bool = False) -> Column[int]:
    target = ForeignKey(f"{table}.id")
    return Column(f"{table}_id", Integer, target, primary_key=key, nullable=optional, autoincrement=False)


def _finite(name: str) -> CheckConstraint:
    # SQLite sorts text above every number, so this also keeps text out of a numeric column.
    return CheckConstraint(f"{name} BETWEEN -1e300 AND 1e300", name=f"{name}_finite")


def _positive(name: str) -> CheckConstraint:
    return CheckConstraint(f"{name} > 0", name=f"{name}_positive")


def _named() -> CheckConstraint:
    return CheckConstraint("name <> ''", name="named")


def _data(name: str, *parts: SchemaItem) -> Table:
    """A table whose rows each record the change that wrote them. Rows are stored in key order."""
    return Table(name, metadata, *parts, _link("change"), sqlite_with_rowid=False)


def _attribute(owner: str) -> Table:
    return _data(f"{owner}_attribute", _link(owner, key=True), _key("name", Text), _required("value"))


def _result(name: str, *parts: SchemaItem) -> Table:
    return _data(name, _link("trial", key=True), _link("trait", key=True), *parts)


change = Table(
    "change",
    metadata,
    _key("id"),
    _required("made_at"),
    _required("made_by"),
    _required("action"),
    _required("summary"),
    Column("undone_at", Text),
    Column("undone_by", Text),
)
change_file = Table(
    "change_file", metadata, _link("change", key=True), _key("seq"), _required("name"), _required("sha256")
)
change_row = Table(
    "change_row",
    metadata,
    _link("change", key=True),
    _key("seq"),
    _required("table_name"),
    Column("key_after", Text),
    _required("row_before"),
)

experiment = _data("experiment", _key("id"), _required("name"), UniqueConstraint("name"), _named())
season = _data("season", _key("id"), _required("label"), Column("year", Integer), UniqueConstraint("label"))
site = _data("site", _key("id"), _required("name"), UniqueConstraint("name"), _named())
site_alias = _data("site_alias", _key("alias", Text), _link("site"))
site_attribute = _attribute("site")

trait = _data(
    "trait",
    _key("id"),
    _link("experiment"),
    _required("name"),
    _required("unit"),
    UniqueConstraint("experiment_id", "name"),
    _named(),
)
definition = _data(
    "definition",
    _link("experiment", key=True),
    _key("name", Text),
    _required("kind"),
    _required("text"),
    CheckConstraint("kind IN ('formula', 'contrasts')", name="kind"),
)
trait_goal = _data(
    "trait_goal",
    _link("experiment", key=True),
    _key("trait", Text),
    Column("better", Text),
    *(Column(name, Double) for name in ("at_least", "at_most", "weight")),
    CheckConstraint("better IN ('less', 'more')", name="better"),
)
factor = _data(
    "factor", _link("experiment", key=True), _key("name", Text), _required("position", Integer), Column("unit", Text)
)
treatment = _data(
    "treatment",
    _key("id"),
    _link("experiment"),
    _required("name"),
    _required("is_check", Boolean),
    _required("is_local", Boolean),
    UniqueConstraint("experiment_id", "name"),
    _named(),
)
treatment_alias = _data("treatment_alias", _link("experiment", key=True), _key("alias", Text), _link("treatment"))
treatment_attribute = _attribute("treatment")

trial = _data(
    "trial",
    _key("id"),
    _link("experiment"),
    _link("site"),
    _link("season"),
    _required("label"),
    UniqueConstraint("experiment_id", "site_id", "season_id", "label"),
    Index("ix_trial_site_id", "site_id"),
)
trial_attribute = _attribute("trial")
plot = _data(
    "plot",
    _link("trial", key=True),
    _key("no"),
    _link("treatment"),
    Column("rep", Text),
    Column("block", Text),
    Column("whole_plot", Text),
    Column("label", Text),
    *(
        Column(name, Text)
        for name in ("subtrial", "first_strip", "second_strip", "sub_plot", "field_row", "field_column")
    ),
)
observation = _data(
    "observation",
    _key("trial_id"),
    _link("trait", key=True),
    _key("no"),
    Column("value", Double),
    ForeignKeyConstraint(["trial_id", "no"], ["plot.trial_id", "plot.no"]),
    _finite("value"),
)
sample = _data(
    "sample",
    _key("trial_id"),
    _link("trait", key=True),
    _key("no"),
    _key("label", Text),
    Column("value", Double),
    ForeignKeyConstraint(["trial_id", "no"], ["plot.trial_id", "plot.no"]),
    _finite("value"),
)

reported_mean = _result(
    "reported_mean",
    _link("treatment", key=True),
    Column("mean", Double),
    Column("reps", Double),
    Column("se", Double),
    _finite("mean"),
    _positive("reps"),
)
reported_effect = _result(
    "reported_effect",
    _key("term", Text),
    _required("position", Integer),
    Column("estimate", Double),
    Column("reps", Double),
    _finite("estimate"),
    _positive("reps"),
)
reported_error = _result(
    "reported_error",
    Column("ems", Double),
    Column("df", Double),
    Column("reps", Double),
    CheckConstraint("ems BETWEEN 0 AND 1e300", name="ems_not_negative"),
    _positive("df"),
    _positive("reps"),
)

anova = _result(
    "anova",
    _required("design"),
    _required("treatments", Integer),
    _required("plots", Integer),
    _required("lost", Integer),
    *(Column(name, Double) for name in ("mean", "ems", "df", "f", "p", "sed")),
    Column("error_source", Text),
    Column("plain_sed", Double),
    Column("heritability", Double),
    CheckConstraint("ems >= 0", name="ems_not_negative"),
)
anova_term = _result(
    "anova_term",
    _key("source", Text),
    _required("position", Integer),
    *(Column(name, Double) for name in ("df", "ss", "ms", "f", "p")),
)
# Where each spatial fit ended, so that the next need not search. It is log γ for a variance, and logit ρ.
field_parameter = _result("field_parameter", _key("term", Text), _required("value", Double))
FITTED_TABLES = ("anova", "anova_term", "field_parameter")
"""They are worked out from the others, whenever those change."""

exclusion = _data(
    "exclusion",
    _key("id"),
    _link("experiment"),
    _link("trial", optional=True),
    Column("no", Integer),
    _link("treatment", optional=True),
    _link("trait", optional=True),
    _required("reason"),
    ForeignKeyConstraint(["trial_id", "no"], ["plot.trial_id", "plot.no"]),
    CheckConstraint("trial_id IS NOT NULL OR (treatment_id IS NOT NULL AND no IS NULL)", name="has_target"),
)

grouping = _data(
    "grouping",
    _key("id"),
    _link("experiment"),
    _required("name"),
    _required("command"),
    _required("settings"),
    _required("version"),
    _required("fingerprint"),
    _required("found", Boolean),
    Column("verdict", Text),
    Column("error_ratio", Double),
    Column("inputs", Text),
    UniqueConstraint("experiment_id", "name"),
    _named(),
)
grouping_member = _data(
    "grouping_member",
    _link("grouping", key=True),
    _key("seq"),
    _link("site"),
    _link("trial", optional=True),
    Column("domain", Text),
    Index("ix_grouping_member_site_id", "site_id"),
)

price = _data(
    "price",
    _link("experiment", key=True),
    _key("trait", Text),
    _required("price", Double),
    _required("adjustment", Double),
    _required("minimum_return", Double),
    _positive("price"),
)
treatment_cost = _data("treatment_cost", _link("treatment", key=True), _required("amount", Double), _finite("amount"))
# A level of '' is the cost of one unit of a numeric factor.
factor_cost = _data(
    "factor_cost",
    _link("experiment", key=True),
    _key("factor", Text),
    _key("level", Text),
    _required("amount", Double),
    _finite("amount"),
)
# At one site, or in the zone that has one value of an attribute: the price of a trait, or a cost as above.
local_cost = _data(
    "local_cost",
    _key("id"),
    _link("experiment"),
    _link("site", optional=True),
    Column("attribute", Text),
    Column("zone", Text),
    Column("trait", Text),
    _link("treatment", optional=True),
    Column("factor", Text),
    Column("level", Text),
    _required("amount", Double),
    _finite("amount"),
    CheckConstraint("(site_id IS NULL) <> (zone IS NULL)", name="one_place"),
)

# Without these, each trial, site or treatment that is deleted costs a scan of the table that may point to it.
for _table, _column in (
    (exclusion, "trial_id"),
    (exclusion, "treatment_id"),
    (grouping_member, "trial_id"),
    (local_cost, "site_id"),
    (site_alias, "site_id"),
    (treatment_alias, "treatment_id"),
):
    Index(f"ix_{_table.name}_{_column}", _table.c[_column])

DATA_TABLES = [table for table in metadata.sorted_tables if not table.name.startswith("change")]
