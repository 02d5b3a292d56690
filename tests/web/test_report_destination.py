import pytest

import gymleague


def test_a_report_replaces_an_earlier_one_but_no_page_of_the_users(tmp_path):
    results, page = tmp_path / "results.csv", tmp_path / "index.html"
    results.write_text("winner,loser\nAnn,Bob\n")
    page.write_text("<p>Mine</p>")
    with pytest.raises(gymleague.InputError, match="is not gymleague's"):
        gymleague.report(results, page)
    assert page.read_text() == "<p>Mine</p>"
    page.unlink()
    gymleague.report(results, page)
    assert "Bob is fixed at 7 Elo" in gymleague.report(results, page, anchor="Bob=7").read_text(
        "utf-8"
    )
