"""The languages in which documents can be set. Each but English has a catalogue in reports/locales."""

import io
from functools import cache
from gettext import GNUTranslations

from recdom_db.model.choices import LanguageCode
from recdom_db.model.messages import Language, english
from recdom_db.model.release import bundled


class _Translated(Language):
    def __reduce__(self) -> tuple[object, ...]:
        """A catalogue cannot be pickled, so another process reads its own."""
        return language_of, (LanguageCode(self.locale),)


@cache
def language_of(code: LanguageCode) -> Language:
    """The catalogue is compiled as it is read, so a correction to its text needs no other step."""
    if code is LanguageCode.ENGLISH:
        return english()
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = io.BytesIO()
    with (bundled("reports") / "locales" / f"{code}.po").open("rb") as catalogue:
        write_mo(compiled, read_po(catalogue))
    compiled.seek(0)
    return _Translated(code.value, GNUTranslations(compiled))
