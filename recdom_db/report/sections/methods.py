"""How the results were obtained, and how to obtain them again."""

from collections.abc import Iterator

import pandas as pd

from recdom_db.model.release import VERSION
from recdom_db.model.result import Table
from recdom_db.model.wording import command
from recdom_db.report.blocks import Block, Bullets, Heading, Paragraph, listed
from recdom_db.report.results import Results
from recdom_db.services.saving import fingerprint
from recdom_db.services.settling import settled

_TRIALS = (
    "Each trial is analysed by least squares with its own blocks. "
    "Blocks within replicates, and whole plots, are random effects, with their "
    "variance by REML. Sites that lack some treatments are compared on those that they share."
)
_PRECISION = (
    "Domains come from a mixture model in which each trial is weighed by its own error, with heavy "
    "tails and shrunken centroids. The number "
    "of domains, one included, is that with the greatest evidence. "
    "The trees are a second opinion, by average linkage (Mead) or, for many sites, Ward’s method."
)
_TESTS = (
    "Each site is tested against the other sites of its domain (Mead), by an F-test on the full covariance "
    "with Satterthwaite's degrees of freedom. "
    "A domain's sites are combined by Brown's method, and p-values are adjusted by Holm's."
)
_SEASONS = (
    "Clusters are matched across seasons by their centroids, and the seasons' distances are combined by "
    "DiSTATIS (Abdi and others). For the verdict, "
    "the domains are made again without each season, and that season's sites are predicted from the other "
    "sites of their domain, shrunk toward the "
    "overall mean. Splitting is advised only if the whole 95% interval shows a benefit."
)
_ADVICE = (
    "Treatment means are best linear unbiased predictions, whose intervals count the variation between "
    "sites and seasons. Shrinking them also "
    "allows for picking the winner. "
    "Budgets follow CIMMYT's practice, and the regressions on the trial mean Hildebrand's."
)
_REFERENCES = (
    "Abdi H, O'Toole AJ, Valentin D, Edelman B (2005). DISTATIS: "
    "the analysis of multiple distance matrices. IEEE CVPR Workshops.",
    "Brown MB (1975). A method for combining non-independent, one-sided tests of significance. Biometrics 31, 987–992.",
    "CIMMYT (1988). From Agronomic Data to Farmer Recommendations: An Economics Training Manual.",
    "Hildebrand PE (1984). "
    "Modified stability analysis of farmer managed, on-farm trials. Agronomy Journal 76, 271–274.",
    "Holm S (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6, 65–70.",
    "Mead R. Statistical Methods for Dividing Sites into Recommendation Domains on the Basis of Experimental "
    "Results. CIMMYT Training Working Document 4.",
    "Satterthwaite FE (1946). "
    "An approximate distribution of estimates of variance components. Biometrics Bulletin 2, 110–114.",
)


def blocks(results: Results) -> Iterator[Block]:
    study, given = results.study, results.series.grouped.given
    method = settled(study.options).method
    found = (
        _PRECISION
        if method == "precision"
        else f"Domains are found by the {method} method. "
        "Unless it is given, their number is chosen by a vote of five criteria."
    )
    yield from map(
        Paragraph, (_TRIALS, f"The domains are {given.origin}." if given else found, _TESTS, _SEASONS, _ADVICE)
    )
    yield Heading("Settings and references")
    settings = {
        "trait": study.trait.name,
        "sites compared on": results.series.grouped.on,
        "domains": given.origin if given else f"{method} method",
        "seed": study.options.seed,
        "program": f"recdom {VERSION}",
        "fingerprint of the data": fingerprint(study),
    }
    yield from listed(
        Table("Settings", pd.DataFrame({"setting": list(settings), "value": [*map(str, settings.values())]}))
    )
    yield Paragraph("On the same archive, this command makes the report again:", "lead-in")
    yield Paragraph(
        command("report", study.experiment.name, **study.options.settings(), output=results.file_name), "command"
    )
    yield Bullets(_REFERENCES, "references")
