"""The old names, other spellings and other systems' ids that imports follow."""

from collections.abc import Sequence

import pandas as pd

from recdom_db.curation.changes import change
from recdom_db.model.codes import Action, Thing
from recdom_db.model.errors import RecdomError, unknown
from recdom_db.model.messages import Phrase, listed, say
from recdom_db.store.experiment import find_experiment
from recdom_db.store.session import Session


def _stored(session: Session, experiment: str | None) -> dict[str, pd.DataFrame]:
    """By kind. Sites belong to no experiment, so naming one leaves them out."""
    if experiment:
        return {"treatment": session.rows("treatment_alias", experiment_id=find_experiment(session, experiment)[0])}
    return {kind: session.rows(f"{kind}_alias") for kind in ("site", "treatment")}


def read_aliases(session: Session, experiment: str | None) -> pd.DataFrame:
    experiments = session.rows("experiment").set_index("id")["name"]
    frames = []
    for kind, rows in _stored(session, experiment).items():
        names = session.rows(kind, id=rows[f"{kind}_id"]).set_index("id")["name"]
        owners = rows["experiment_id"].map(experiments) if kind == "treatment" else None
        frames.append(rows.assign(kind=kind, experiment=owners, name=rows[f"{kind}_id"].map(names)))
    return pd.concat(frames)[["kind", "experiment", "alias", "name"]].sort_values(["kind", "experiment", "alias"])


def drop_aliases(session: Session, experiment: str | None, names: Sequence[str]) -> Phrase:
    """With no experiment named, a site's alias comes before a treatment's."""
    stored = _stored(session, experiment)
    summary = say("imports no longer follow {names}.", names=listed(f'"{name}"' for name in names))
    with change(session, Action.RENAMING) as record:
        for name in dict.fromkeys(names):
            kind = next((kind for kind, rows in stored.items() if name in set(rows["alias"])), None)
            if kind is None:
                raise unknown(Thing.ALIAS, name, (each for rows in stored.values() for each in rows["alias"]))
            found = stored[kind][stored[kind]["alias"] == name]
            if len(found) > 1:
                raise RecdomError(say('Several experiments have the alias "{name}". Name one.', name=name))
            record.delete(f"{kind}_alias", found)
        record.summary = str(summary)
    return summary
