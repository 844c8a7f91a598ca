import pytest

from nmt.search.error_kinds import error_kind


@pytest.mark.parametrize(
    ("reference", "reference_score", "expected"),
    [
        ("ein Hund", -0.2, "none"),
        ("der Hund", -0.2, "search"),
        ("der Hund", -0.9, "model"),
        ("der Hund", -0.499999, "model"),
    ],
)
def test_search_is_blamed_only_for_missing_a_better_reference(reference, reference_score, expected):
    assert error_kind("ein Hund", reference, -0.5, reference_score) == expected
