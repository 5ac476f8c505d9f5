"""Field layouts and samples, local costs, traits' goals, standard errors, rates' units, and saved inputs."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _layouts()
    _errors_and_inputs()
    _local_costs()
    _trait_goals()
    op.add_column("factor", sa.Column("unit", sa.Text(), nullable=True))
    _indexes()


def _number(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.Integer(), autoincrement=False, nullable=False)


def _layouts() -> None:
    for name in ("subtrial", "first_strip", "second_strip", "sub_plot", "field_row", "field_column"):
        op.add_column("plot", sa.Column(name, sa.Text(), nullable=True))
    for name in ("plain_sed", "heritability"):
        op.add_column("anova", sa.Column(name, sa.Double(), nullable=True))
    op.create_table(
        "sample",
        *map(_number, ("trial_id", "trait_id", "no")),
        sa.Column("label", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("value", sa.Double(), nullable=True),
        _number("change_id"),
        sa.CheckConstraint("value BETWEEN -1e300 AND 1e300", name=op.f("ck_sample_value_finite")),
        sa.ForeignKeyConstraint(["change_id"], ["change.id"], name=op.f("fk_sample_change_id")),
        sa.ForeignKeyConstraint(["trait_id"], ["trait.id"], name=op.f("fk_sample_trait_id")),
        sa.ForeignKeyConstraint(["trial_id", "no"], ["plot.trial_id", "plot.no"], name=op.f("fk_sample_trial_id_no")),
        sa.PrimaryKeyConstraint("trial_id", "trait_id", "no", "label", name=op.f("pk_sample")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "field_parameter",
        *map(_number, ("trial_id", "trait_id")),
        sa.Column("term", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        _number("change_id"),
        sa.ForeignKeyConstraint(["change_id"], ["change.id"], name=op.f("fk_field_parameter_change_id")),
        sa.ForeignKeyConstraint(["trait_id"], ["trait.id"], name=op.f("fk_field_parameter_trait_id")),
        sa.ForeignKeyConstraint(["trial_id"], ["trial.id"], name=op.f("fk_field_parameter_trial_id")),
        sa.PrimaryKeyConstraint("trial_id", "trait_id", "term", name=op.f("pk_field_parameter")),
        sqlite_with_rowid=False,
    )


def _errors_and_inputs() -> None:
    op.add_column("reported_mean", sa.Column("se", sa.Double(), nullable=True))
    op.add_column("grouping", sa.Column("inputs", sa.Text(), nullable=True))
    with op.batch_alter_table("reported_error", table_kwargs={"sqlite_with_rowid": False}) as errors:
        errors.alter_column("ems", existing_type=sa.Double(), nullable=True)
        errors.alter_column("df", existing_type=sa.Double(), nullable=True)


def _indexes() -> None:
    indexed = [
        ("exclusion", "trial_id"),
        ("exclusion", "treatment_id"),
        ("grouping_member", "trial_id"),
        ("local_cost", "site_id"),
        ("site_alias", "site_id"),
        ("treatment_alias", "treatment_id"),
    ]
    if op.get_bind().dialect.name == "postgresql":
        indexed += [("plot", "treatment_id"), ("reported_mean", "treatment_id")]
    for table, column in indexed:
        op.create_index(f"ix_{table}_{column}", table, [column])


def _trait_goals() -> None:
    op.create_table(
        "trait_goal",
        _number("experiment_id"),
        sa.Column("trait", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("better", sa.Text(), nullable=True),
        *(sa.Column(name, sa.Double(), nullable=True) for name in ("at_least", "at_most", "weight")),
        _number("change_id"),
        sa.CheckConstraint("better IN ('less', 'more')", name=op.f("ck_trait_goal_better")),
        sa.ForeignKeyConstraint(["change_id"], ["change.id"], name=op.f("fk_trait_goal_change_id")),
        sa.ForeignKeyConstraint(["experiment_id"], ["experiment.id"], name=op.f("fk_trait_goal_experiment_id")),
        sa.PrimaryKeyConstraint("experiment_id", "trait", name=op.f("pk_trait_goal")),
        sqlite_with_rowid=False,
    )


def _local_costs() -> None:
    op.create_table(
        "local_cost",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("experiment_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("site_id", sa.Integer(), autoincrement=False, nullable=True),
        sa.Column("attribute", sa.Text(), nullable=True),
        sa.Column("zone", sa.Text(), nullable=True),
        sa.Column("trait", sa.Text(), nullable=True),
        sa.Column("treatment_id", sa.Integer(), autoincrement=False, nullable=True),
        sa.Column("factor", sa.Text(), nullable=True),
        sa.Column("level", sa.Text(), nullable=True),
        sa.Column("amount", sa.Double(), nullable=False),
        sa.Column("change_id", sa.Integer(), autoincrement=False, nullable=False),
        sa.CheckConstraint("amount BETWEEN -1e300 AND 1e300", name=op.f("ck_local_cost_amount_finite")),
        sa.CheckConstraint("(site_id IS NULL) <> (zone IS NULL)", name=op.f("ck_local_cost_one_place")),
        sa.ForeignKeyConstraint(["change_id"], ["change.id"], name=op.f("fk_local_cost_change_id")),
        sa.ForeignKeyConstraint(["experiment_id"], ["experiment.id"], name=op.f("fk_local_cost_experiment_id")),
        sa.ForeignKeyConstraint(["site_id"], ["site.id"], name=op.f("fk_local_cost_site_id")),
        sa.ForeignKeyConstraint(["treatment_id"], ["treatment.id"], name=op.f("fk_local_cost_treatment_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_local_cost")),
        sqlite_with_rowid=False,
    )
