"""Which document `report` writes of an experiment."""

from recdom_db.analysis.review import Review
from recdom_db.model.messages import flag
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
    if options.brief:
        return brief_document(review)
    return sheets_document(review) if options.site_sheets or options.for_site else review_document(review, file_name)
