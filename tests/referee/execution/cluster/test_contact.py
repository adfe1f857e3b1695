import pytest

from referee.execution.cluster.contact import Contact


@pytest.mark.parametrize(
    ("answers", "now", "unbroken"),
    [
        ([9, 10, 11, 12, 13], 13, True),
        ([1, 9, 10, 11, 12, 13], 13, True),
        ([9, 10, 11, 12], 12.6, None),
        ([9, 10, 11, 12], 14, False),
        ([9, 10, 13], 13, False),
        ([7, 11, 12, 13], 13, False),
    ],
    ids=["steady", "a gap before", "too early", "overdue", "a gap within", "a gap at the start"],
)
def test_contact_is_unbroken_only_if_redis_answered_steadily_from_before_to_after(answers, now, unbroken):
    contact = Contact()
    for moment in answers:
        contact.answered(moment)
    assert contact.unbroken(since=10, until=12.5, now=now) is unbroken
