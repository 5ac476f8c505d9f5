"""The layouts of other programs' files, as data for the one reader. Headers are written as `key_of` leaves them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from recdom_db.intake.words import ROLES
from recdom_db.model.messages import Message, say


@dataclass(frozen=True)
class Layout:
    note: Message | None = None
    """Tells the user that the sheet at {place} was taken for this layout."""
    signature: str = ""
    """Headers that together mark a file as this layout."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """Replaces the usual headers of these roles."""
    ignored: str = ""
    traits: str | None = None
    """If set, the headers that match it are the traits, named without their ontology's ids. No other is kept."""
    level: str = ""
    """The header that says what each row describes. Any that is no plot is a sample of one."""
    trial_parts: str = ""
    """Headers that together make the trial's label."""
    codes: Mapping[str, str] = field(default_factory=dict)
    """For sites or treatments, the headers whose ids decide identity."""
    factors: str = ""
    """Headers that are part of the treatment wherever they tell its plots apart."""
    factors_after: str = ""
    """So is every column after this one that is not a trait."""
    has_timed_cells: bool = False
    """A value can be followed by its time, and by other readings."""
    factor_marks: str = ""
    """A pattern for the headers that are a treatment's factor, named by its group."""
    has_factor_pairs: bool = False
    """A factor is two columns, its level's number and its value, as NFert_NO and NFert_kg."""
    sown: str = ""
    """The conditions whose date gives the year."""
    readings: bool = False
    """A plot can have several readings of a trait, which are averaged."""
    season_is_date: bool = False
    description: str = ""
    """A sheet that lists conditions, such as the site, one to a row with a VALUE column."""

    @property
    def identifying(self) -> str:
        """The headers that go into a trial's label or an id."""
        return " ".join([self.trial_parts, *self.codes.values()])

    def headers_for(self, role: str) -> list[str]:
        return self.roles.get(role, ROLES[role]).split()


LAYOUTS = (
    Layout(
        say("{place} was read as a Breedbase download."),
        signature="studyname germplasmname observationlevel",
        roles={
            "season": "studyyear",
            "trial": "studyname",
            "plot": "plotnumber observationunitname",
            "row": "rownumber",
            "column": "colnumber",
        },
        traits=r".+\|.+",
        level="observationlevel",
        factors_after="notes",
        has_timed_cells=True,
        factor_marks=r"(?:ManagementFactor: ?|(?=.*\|EXPERIMENT_TREATMENT:))([^|]+).*",
    ),
    Layout(
        say("{place} was read as a CIMMYT nursery."),
        signature="occ locno genname",
        roles={"site": "locdesc locno", "treatment": "genname", "trial": ""},
        trial_parts="trialname occ",
        codes={"site": "locno", "treatment": "cid sid"},
        ignored="genno traitno gid",
    ),
    Layout(
        say("{place} was read as a Field Book export."),
        signature="trait value timestamp person",
        roles={"site": ROLES["site"].replace(" location ", " "), "plot": "plotid plot plotnumber plotname"},
        ignored="timestamp person location number attachedphoto attachedvideo attachedaudio devicename",
        readings=True,
    ),
    *(
        Layout(
            say("{place} was read as a BMS workbook."),
            signature=f"{designation} {plot}",
            roles={
                "site": "locationname site triallocation location",
                "trial": "trialinstance",
                "season": f"cropseasoncode {ROLES['season']}",
                "row": "fieldmaprange",
                "column": "fieldmapcolumn",
            },
            ignored="entryno entrycode gid obsunitid plotid locationid seedsource",
            description="description",
            has_factor_pairs=True,
            sown="seedingdate plantingdate sowingdate startdate",
        )
        for designation in ("designation", "desig")
        for plot in ("plotno", "plot gid")
    ),
    Layout(
        say("{place} was read as a FielDHub split plot."),
        signature="location plot wholeplot subplot trtcomb",
        roles={"treatment": "trtcomb", "plot": ""},
        ignored="id plot",
    ),
    Layout(
        say("{place} was read as a FielDHub strip plot."),
        signature="location plot hstrip vstrip trtcomb",
        roles={"treatment": "trtcomb"},
        ignored="id",
    ),
    Layout(
        say("{place} was read as a FielDHub field book."), signature="id location plot iblock unit", ignored="id unit"
    ),
    *(
        Layout(
            say("{place} was read as a Carob table."),
            signature=f"plantingdate yield {mark}",
            roles={
                "experiment": "datasetid",
                "site": "location site adm3 adm2 trialid",
                "season": "plantingdate",
                "year": "",
                "trial": "trialid",
                "treatment": "treatment variety varietycode",
            },
            ignored="recordid",
            factors="variety varietycode",
            season_is_date=True,
        )
        for mark in ("trialid", "datasetid", "location treatment", "location variety", "location varietycode")
    ),
)
PLAIN = Layout()
SITE_SHEETS = ("sites", "locations")
"""The folded titles of a workbook's sheet of site attributes."""
KNOWN_HEADERS = {key for keys in (*ROLES.values(), *(layout.signature for layout in LAYOUTS)) for key in keys.split()}


def layout_of(headers: Collection[str]) -> Layout:
    for layout in LAYOUTS:
        has_own_season = layout.season_is_date and set(f"{ROLES['season']} {ROLES['year']}".split()) & set(headers)
        if set(layout.signature.split()) <= set(headers) and not (has_own_season and "datasetid" not in headers):
            return layout
    return PLAIN
