"""The list of known failures must not be able to hide a fault."""

import pytest

from nessie.junit import judge

KNOWN = {"S.listed": {"reason": "why", "fails-with": "expected text"}}
GOOD = {"S.listed": "the expected text", "S.other": None}


def test_a_listed_failure_is_accepted():
    assert judge(GOOD, KNOWN, 2) == []


@pytest.mark.parametrize(
    ("results", "fault"),
    [
        (GOOD | {"S.other": "expected text"}, "S.other failed:\nexpected text"),
        (GOOD | {"S.listed": "another cause"}, "S.listed failed:\nanother cause"),
        (GOOD | {"S.listed": None}, "S.listed is listed but passed"),
        ({"S.renamed": None, "S.other": None}, "S.listed is listed but did not run"),
        ({"S.listed": "expected text"}, "1 tests ran, not the 2 expected"),
    ],
)
def test_anything_else_is_a_fault(results, fault):
    assert judge(results, KNOWN, 2) == [fault]
