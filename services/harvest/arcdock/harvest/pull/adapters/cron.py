"""Schedules as cron expressions."""

from datetime import UTC, datetime

from croniter import CroniterError, croniter


class Cron:
    def __init__(self, expression: str) -> None:
        """Raises ValueError for an expression that is malformed, or whose time never comes."""
        self.expression = expression
        try:
            self.next_after(datetime.now(UTC))
        except CroniterError:
            raise ValueError("The schedule must be a cron expression, such as 0 3 * * *") from None

    def next_after(self, time: datetime) -> datetime:
        return croniter(self.expression, time.astimezone(UTC)).get_next(datetime)
