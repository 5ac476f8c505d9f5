"""What drives the response."""

from collections.abc import Iterator, Sequence

from recdom_db.analysis.advice.drivers import Driver, Step
from recdom_db.model.messages import Message, Number, Phrase, decimals_for, listed, say
from recdom_db.views.frames import frame
from recdom_db.views.phrases import treatment
from recdom_db.views.result import Shown, Table

_MOST_TOLD = 2
_MOST_STEPS = 4
_COLUMNS = ["attribute", "treatment", "range", "sites", "gain", "low", "high", "observed", "p_adjusted"]


def drivers_table(drivers: Sequence[Driver], baseline: Phrase, unit: str) -> Table:
    rows = [
        [each.attribute, each.treatment, *vars(step).values(), each.p_adjusted]
        for each in drivers
        for step in each.steps
    ]
    title = say("What drives the response: the gain over {baseline}, expected and observed", baseline=baseline)
    return Table(title, frame(_COLUMNS, rows), Shown.IN_FILES, unit)


def driver_sentences(drivers: Sequence[Driver], baseline: Phrase) -> Iterator[Phrase]:
    clearest: dict[str, Driver] = {}
    for driver in drivers:
        clearest.setdefault(driver.attribute, driver)
    for driver in list(clearest.values())[:_MOST_TOLD]:
        yield _sentence(driver).given(
            treatment=treatment(driver.treatment), baseline=baseline, attribute=driver.attribute
        )
    if others := list(clearest)[_MOST_TOLD:]:
        yield say("The response also changes with {attributes}.", attributes=listed(others))


def _sentence(driver: Driver) -> Message:
    decimals = decimals_for(max(abs(step.gain) for step in driver.steps), 2)

    def told(step: Step) -> Message:
        return say("{gain} at {range}", gain=Number(step.gain, decimals), range=step.range)

    if len(driver.steps) <= _MOST_STEPS:
        steps = listed(map(told, driver.steps))
        return say("The gain of {treatment} over {baseline} changes with {attribute}: {steps}.", steps=steps)
    least, *_, most = sorted(driver.steps, key=lambda step: step.gain)
    return say(
        "The gain of {treatment} over {baseline} changes with {attribute}, from {least} to {most}.",
        least=told(least),
        most=told(most),
    )
