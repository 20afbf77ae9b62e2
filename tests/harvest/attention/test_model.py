import random
from datetime import UTC, datetime, timedelta

import pytest

from arcdock.harvest.attention.main import recipients_of
from arcdock.harvest.attention.model.rhythm import missed_interval
from arcdock.harvest.settings import AttentionSettings

MONDAY = datetime(2025, 3, 3, 3, tzinfo=UTC)
DAY, HOUR, MINUTE = timedelta(days=1), timedelta(hours=1), timedelta(minutes=1)


@pytest.mark.parametrize("period", [HOUR, DAY, 7 * DAY])
def test_an_rdi_is_silent_after_two_missed_turns_and_not_after_one(period):
    jitter = random.Random(1)
    for count in range(3, 40):
        starts = [MONDAY - period * (n + jitter.uniform(0, 0.02)) for n in range(count)]
        assert missed_interval(starts, MONDAY + 1.9 * period) is None
        assert abs(missed_interval(starts, MONDAY + 2.3 * period) - period) < 0.03 * period


def test_weekends_are_no_missed_turns():
    days = [MONDAY - n * DAY for n in range(3, 40)]
    starts = [day for day in days if day.weekday() < 5]
    assert missed_interval(starts, MONDAY + HOUR) is None
    assert missed_interval(starts, MONDAY + DAY + 6 * HOUR) == DAY


@pytest.mark.parametrize(
    "ages",
    [
        [n * MINUTE for n in range(20)],
        [0 * DAY, DAY],
        [0 * DAY, 2 * HOUR, 3 * DAY, 40 * DAY, 41 * DAY],
    ],
    ids=["one sitting", "too few", "irregular"],
)
def test_pushes_by_hand_make_no_rhythm(ages):
    assert missed_interval([MONDAY - age for age in ages], MONDAY + 400 * DAY) is None


@pytest.mark.parametrize("value", ['["nowhere://u:s3cret@host"]', "mailto://u:s3cret@host", "{}"])
def test_a_wrong_address_stops_the_start_and_is_not_quoted(value, monkeypatch, caplog):
    monkeypatch.setenv("ARCDOCK_NOTIFY", value)
    with pytest.raises(SystemExit, match="ARCDOCK_NOTIFY") as stopped:
        list(recipients_of(AttentionSettings.load()))
    assert "s3cret" not in str(stopped.value) + caplog.text
