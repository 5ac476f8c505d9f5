"""Reads figures and sentences back out of real PDFs."""

import re
import sys
from pathlib import Path

import pandas as pd
import pytest
from pypdf import PdfReader

from recdom_db import RecdomError

GROUPS = Path(__file__).parent.parent.parent / "fixtures" / "ghana_factors" / "groups.csv"


def test_page_one_has_the_verdict_and_each_domains_advice(programme, pages, tmp_path):
    first, *rest = pages(programme, "maize", check="Local / N 0", institute="Maize Programme")
    foretold = programme.track()["verdict"]["foretold"][0]
    assert "3 domains, each with" in first and "Splitting pays" in first and f"foretold {foretold:.0%}" in first
    assert "over Local / N 0" in first and "rests on 120 trials at 33 sites" in first
    for row in programme.recommend(check="Local / N 0")["advice"].itertuples():
        assert f"{row.treatment} in domain {row.domain}" in first
        assert f"{row.treatment} {row.gain:.2f} {row.low:z.2f} to {row.high:.2f}" in first
    assert all("Maize Programme" in page for page in rest)
    reader = PdfReader(tmp_path / "review.pdf")
    sections = {
        entry.title: reader.get_destination_page_number(entry) + 1
        for entry in reader.outline
        if not isinstance(entry, list)
    }
    assert list(sections) == [
        "Findings",
        "The advice in detail",
        "The evidence",
        "Season by season",
        "Across seasons",
        "Methods",
    ]
    assert re.search(rf"Across seasons[ .]*{sections['Across seasons']}\b", first + rest[0])
    captions = re.findall(r"Figure (\d+)\.", " ".join([first, *rest]))
    assert captions == [str(number + 1) for number in range(len(captions))] and "Each site's domain" in " ".join(
        rest
    ).replace("’", "'")
    assert 'recdom report maize --check "Local / N 0"' in " ".join(rest)


def test_meads_table_across_seasons_is_printed(mead, pages):
    text = " ".join(pages(mead, "factors", groups=GROUPS, section="across"))
    row = re.search(r"1981 \S? ?81\(1\)((?: \d+){9})", text)[1].split()
    # 81(1) against the five clusters of 1979, the three of 1980, and 81(2), as recomputed from the paper's data.
    assert row == ["220", "116", "132", "184", "212", "67", "103", "284", "179"]


def test_one_domain_and_too_little_data_read_as_findings(archive, simulate, clean, write, pages):
    archive.import_files(write(simulate(seasons=3, sites=8, domains=1)), experiment="alike")
    archive.import_files(write(clean.head(12)), experiment="alone")
    assert "One. The sites are best given the same advice." in pages(archive, "alike", section="findings")[0]
    text = " ".join(pages(archive, "alone"))
    assert (
        "Too few sites to tell" in text
        and "too little data for advice" in text
        and "A second season would supply them" in text
    )


def test_users_text_stays_text(archive, clean, write, pages, tmp_path):
    odd = ["<b>Hill & Dale</b>", "$5 or $6 farm", "Łódź"]
    plots = clean.replace(
        {"site": dict(zip(["007", "1.10", "1.1"], odd, strict=True)), "treatment": {"Local": r"$\frac{$ </svg>"}}
    )
    archive.import_files(write(plots), experiment="<i>e</i>")
    text = " ".join(pages(archive, "<i>e</i>"))
    assert all(text.count(name) >= 3 for name in odd)
    archive.report("<i>e</i>", tmp_path / "review.html", title="</title><script>")
    html = (tmp_path / "review.html").read_text(encoding="utf-8")
    assert not re.search("<(b>Hill|i>|script)", html)
    assert all(source.startswith("data:") for source in re.findall(r'src="([^"]*)', html))


def test_rendering_reads_no_file_that_was_not_named(mead, write, pages, tmp_path):
    secret = write('h1::after { content: "LEAKED" }', "secret.css")
    own = write(f'@import url("{secret.as_uri()}"); .subtitle::after {{ content: " OWN" }}', "own.css")
    first = pages(mead, "ipiales", stylesheet=own, section="findings")[0]
    assert "OWN" in first and "LEAKED" not in first


def test_paper_logo_pdfa_and_workbook(mead, write, tmp_path):
    logo = write(
        '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="30"><text y="20">CREST</text></svg>', "logo.svg"
    )
    for _ in range(2):
        mead.report(
            "ipiales", tmp_path / "review.pdf", paper="letter", pdfa=True, logo=logo, workbook=True, section="findings"
        )
    reader = PdfReader(tmp_path / "review.pdf")
    assert (reader.pages[0].mediabox.width, reader.pages[0].mediabox.height) == (612, 792)
    assert b"pdfaid" in reader.xmp_metadata.stream.get_data() and "CREST" in reader.pages[0].extract_text()
    assert pd.read_excel(tmp_path / "review.xlsx", "anova trials", engine="openpyxl")["ems"][0] == 9929


def test_a_workbook_of_the_users_own_is_not_replaced(mead, tmp_path):
    pd.DataFrame({"a": [1]}).to_excel(tmp_path / "review.xlsx")
    with pytest.raises(RecdomError, match="already exists"):
        mead.report("ipiales", tmp_path / "review.html", workbook=True, section="findings")


def test_a_failed_run_leaves_the_earlier_pdf(mead, tmp_path, monkeypatch):
    import weasyprint

    def fail(_, target, **__):
        Path(target).write_bytes(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "review.pdf").write_bytes(b"earlier")
    monkeypatch.setattr(weasyprint.Document, "write_pdf", fail)
    with pytest.raises(RecdomError, match="No space left"):
        mead.report("ipiales", tmp_path / "review.pdf", force=True, section="findings")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"review.pdf": b"earlier"}


def test_without_pango_the_report_is_html(mead, tmp_path, monkeypatch, capsys):
    (tmp_path / "weasyprint.py").write_text("print('a banner')\nraise OSError('cannot load library')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "weasyprint", raising=False)
    result = mead.report("ipiales", tmp_path / "review.pdf", section="findings")
    assert "apt install libpango" in result.left_out[0] and capsys.readouterr().out == ""
    assert "How many domains?" in (tmp_path / "review.html").read_text(encoding="utf-8")


def test_many_seasons_make_a_short_report(archive, simulate, write, pages):
    archive.import_files(write(simulate(seasons=50, sites=9)))
    found = pages(archive, "trials")
    assert len(found) <= 16 and "--season chooses others" in " ".join(found)


def test_the_overview_gives_the_findings_of_saved_analyses(programme, pages):
    programme.track(save="review")
    text = " ".join(pages(programme, None))
    assert "maize 2019 to 2023 33 120 8 plots" in text and "maize review A, B, C split" in text


@pytest.mark.parametrize("kind", ["dendrogram", "icicle", "schedule", "heatmap", "biplot", "stability"])
def test_each_figure_shows_its_data(mead, tmp_path, kind):
    mead.figure("tillage", tmp_path / "figure.svg", kind=kind, method="average", k=4)
    labels = set(re.findall(r">([^<>]+)</text>", (tmp_path / "figure.svg").read_text(encoding="utf-8")))
    assert {"schedule": "groups left after the merge", "stability": "trial mean yield"}.get(kind, "13") in labels


@pytest.mark.parametrize(("suffix", "signature"), [("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_figure_formats(mead, tmp_path, suffix, signature):
    mead.figure("ipiales", tmp_path / f"figure.{suffix}")
    assert (tmp_path / f"figure.{suffix}").read_bytes().startswith(signature)
