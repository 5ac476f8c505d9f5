"""Which document `report` writes of an experiment."""

from dataclasses import replace

from recdom_db.analysis.review import Review
from recdom_db.model.messages import flag, say
from recdom_db.model.refusals import Refusal, Why
from recdom_db.views.extension.brief import brief_document
from recdom_db.views.extension.sheets import sheets_document
from recdom_db.views.review.blocks import Document
from recdom_db.views.review.document import review_document

_IDLE = {
    "brief": ("site_sheets", "for_site", "section", "workbook", "also"),
    "site_sheets": ("section", "workbook", "also", "sites", "outlines"),
    "for_site": ("section", "workbook", "also", "sites", "outlines"),
}


def document_of(review: Review, file_name: str) -> Document:
    options = review.study.options
    given = options.settings()
    for name, idle in _IDLE.items():
        if name in given and (others := [each for each in idle if each in given]):
            raise Refusal(Why.OPTION_WITHOUT_EFFECT, option=flag(others[0]), other=flag(name))
    if not (options.brief or options.site_sheets or options.for_site):
        return review_document(review, file_name)
    document = brief_document(review) if options.brief else sheets_document(review)
    trait = review.study.trait
    if trait.unit or trait.formula:
        return document
    no_unit = say(
        'Its figures have no unit. To give them one, import the file again with the header "{trait} (UNIT)".',
        trait=trait.name,
    )
    return replace(document, notes=[no_unit])
