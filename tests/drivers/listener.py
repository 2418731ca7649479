"""An intake that a test can wait on."""

from motemap.drivers.intake import Intake
from motemap.drivers.settings import Mqtt, Source
from tests.support.waiting import until


class Listener:
    def __init__(self, *tables, mqtt=None, **how):
        self.intake = Intake([Source(**table) for table in tables], mqtt or Mqtt(), **how)
        self.readings, self.deliveries = [], []
        self.acking = True

    def __enter__(self):
        self.intake.start()
        return self

    def __exit__(self, *_):
        self.intake.close()

    @property
    def health(self):
        """Of the first source."""
        return next(iter(self.intake.health().values()))

    def take(self, timeout=0.01):
        for delivery in self.intake.take(timeout):
            self.deliveries.append(delivery)
            self.readings += [reading[:3] for reading in delivery.batch]
            if self.acking:
                delivery.ack()

    def until(self, condition):
        until(lambda: self.take() or condition(), self.intake.health)
        return self

    def state(self, state):
        return self.until(lambda: self.health.state == state).health

    def heard(self, count):
        return self.until(lambda: len(self.readings) >= count).readings
