"""Local prices and costs, standard errors of means, an EMS with no df, and all that a saved analysis used."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("reported_mean", sa.Column("se", sa.Double(), nullable=True))
    op.add_column("grouping", sa.Column("inputs", sa.Text(), nullable=True))
    with op.batch_alter_table("reported_error", table_kwargs={"sqlite_with_rowid": False}) as errors:
        errors.alter_column("ems", existing_type=sa.Double(), nullable=True)
        errors.alter_column("df", existing_type=sa.Double(), nullable=True)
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
