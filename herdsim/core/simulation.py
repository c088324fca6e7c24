"""The contract that every model keeps, and all that it inherits in return."""

import math
from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import partial
from numbers import Real
from typing import Any, ClassVar, Self

import mesa
import numpy as np
import pandas as pd

from herdsim.core.changes import log_table
from herdsim.core.copying import copy_model
from herdsim.core.draws import planar_noise
from herdsim.core.experiment import Experiment
from herdsim.core.mesa_model import MesaModel, Seed
from herdsim.core.scenario import Scenario
from herdsim.core.settings import with_changes
from herdsim.core.tables import CHANGES, Measure, Recorder, Run, Table
from herdsim.errors import InputError, where

MAX_ROWS = 300_000_000
MAX_ROWS_IN_MEMORY = 20_000_000
_ROWS_KEPT_FOR_MEASURES = 2_000_000


class Simulation(MesaModel):
    """A model in continuous time, which every tool of herdsim can run.

    A subclass sets `scenario_class` and `tables`, makes its agents in `setup`, and extends
    `measures`.

    Args:
        settings: The scenario. By default, every key has its default.
        rng: A seed or a Generator.
        **keys: Scenario keys to override, as `mesa.batch_run` passes them.

    Attributes:
        scenario_class: The model's keys.
        tables: What it records, by the stem of each file.
        meanings: How to show its measures. One that is left out is shown by its name.
        picture: Draws a run, for its report and its GIF: a `Picture` class, or where to import one.
        live: Shows it in the explorer, likewise.
        analysis: Analyses a run as if it were field data: an `Analysis` class, likewise, or None.
        settings: The keys that are now in force.
        noise: Returns a standard normal x + iy, from the stream for motion.
        datacollector: Is filled at each `step`.
    """

    scenario_class: ClassVar[type[Scenario]] = Scenario
    tables: ClassVar[Mapping[str, Table]] = {}
    meanings: ClassVar[Mapping[str, Measure]] = {}
    picture: ClassVar[type | str] = "herdsim.viz.picture:Picture"
    live: ClassVar[type | str] = "herdsim.explorer.live:Live"
    analysis: ClassVar[type | str | None] = None

    run_class: ClassVar[type[Run]] = Run
    collected: ClassVar[tuple[str, ...]] = ("clock",)  # The attributes that `step` collects
    caveat: ClassVar[str] = "The model is its author's own, and herdsim has not validated it."

    settings: Any

    def __init__(self, settings: Scenario | None = None, *, rng: Seed = None, **keys: Any) -> None:
        scenario = self.scenario_from(settings, keys)
        self._experiment = Experiment(self, scenario)
        super().__init__(rng=rng)
        self.settings = scenario.at_start()
        self.noise = planar_noise(self.rngs["motion"])
        self.recorder = Recorder(self.tables)
        self.datacollector = mesa.DataCollector({name: name for name in self.collected})
        for change in scenario.changes:
            self.scheduler.at(change.at, partial(self._experiment.carry_out, change))
        self._build()
        self._experiment.begin()
        self._refuse_more_rows(MAX_ROWS, "Lower the duration, the animals or their rates.")
        self.datacollector.collect(self)

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        for name in cls.tables:
            if not name.isidentifier() or name in {
                *dir(Run),
                "scenario",
                "hours",
                "log",
                "picture",
            }:
                raise InputError(f"{cls.__name__} cannot have a table called {name!r}.")

    @classmethod
    def scenario_from(cls, settings: Scenario | None, keys: Mapping[str, Any]) -> Any:
        """A scenario of this model's own class, with the keys of another and some overridden."""
        if isinstance(settings, cls.scenario_class):
            return settings.replace(**keys)
        given = settings.model_dump(exclude_unset=True) if settings else {}
        return cls.scenario_class(**with_changes(given, keys))

    @classmethod
    def describe_table(cls, name: str) -> Table:
        """The declaration of any table that a run can have."""
        return CHANGES if name == "changes" else cls.tables[name]

    # What a subclass writes

    def setup(self) -> None:
        """Make the agents, and give the scheduler their behaviours."""

    def measures(self) -> dict[str, float]:
        """The run so far in a few numbers, for runs.csv and live plots. Extend it by `super()`."""
        return {}

    def retune(self, old: Any) -> None:
        """Take up `settings`, which have just changed from `old`. Bounds may need setting anew."""

    def add_animal(self, name: str) -> Any:
        """Bring in one more animal, here and now. Changes that `add` need this."""
        raise InputError(f"To add animals, {where(type(self))} needs a method add_animal(name).")

    def members(self) -> list[Any]:
        """The agents among which a rule chooses. By default, all that have a `name`."""
        return [agent for agent in self.agents if hasattr(agent, "name")]

    def whole_tables(self) -> dict[str, pd.DataFrame]:
        """The tables that are declared with `grows=False`, as they stand."""
        return {}

    # What it inherits

    def record(self, table: str, /, **row: Any) -> None:
        """Add a row to one of the model's tables."""
        self.recorder.add(table, row)

    def set_parameters(self, **keys: Any) -> None:
        """Change scenario keys from this instant on. The run records it.

        Raises:
            InputError: If a value is bad, or a key only describes the start. Nothing changes then.
        """
        old = self.settings
        new = old.in_mid_run(keys)
        self._check_settings(new)
        self.settings = new
        self._experiment.note_keys(keys, old)
        self.running = self.clock < new.hours
        if new != old:
            self.retune(old)

    def change(self, **actions: Any) -> None:
        """Do now what an entry of `[[changes]]` does, as in `change(remove={"count": 2})`."""
        self._experiment.change_now(actions)

    def changes_so_far(self) -> pd.DataFrame:
        """Everything that has changed, as `hour,key,value`."""
        return log_table(self._experiment.log())

    def copy(self) -> Self:
        """A model with the same past and the same random streams, which goes its own way."""
        return deepcopy(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return copy_model(self, memo)

    def result(self) -> Any:
        """The tables of all that has happened so far.

        Raises:
            InputError: If some rows have been drained, and are gone.
        """
        if self.recorder.forgot:
            raise InputError(
                "The earlier rows of this run have been handed over and forgotten. Measure a run "
                f"of over {_ROWS_KEPT_FOR_MEASURES:,} rows by counting as it goes."
            )
        return self._as_run(self.recorder.everything())

    def run(self) -> Any:
        """Advance to the end of the scenario, and return the rows that have not been drained.

        Raises:
            InputError: If the tables would be too large to hold in memory.
        """
        self._refuse_more_rows(
            MAX_ROWS_IN_MEMORY,
            "Use `herdsim simulate` or the model's chunks(), which hand rows over as they come.",
        )
        self.advance_by_rows(math.inf)
        return self._as_run(self.recorder.hand_over())

    def drain(self) -> Any:
        """The rows recorded since the last drain, which the model then forgets."""
        run = self._as_run(self.recorder.hand_over())
        may_be_read = not type(self).measures.__module__.startswith("herdsim.")
        if not may_be_read or self.recorder.rows > _ROWS_KEPT_FOR_MEASURES:
            self.recorder.forget()
        return run

    def chunks(self, rows: int = 200_000) -> Iterator[Any]:
        """The run in stretches of about `rows` rows. End to end they equal `run()` exactly."""
        while True:
            self.advance_by_rows(rows)
            yield self.drain()
            if not self.running:
                return

    def advance_by_rows(self, rows: float) -> None:
        """Advance until about this many rows are recorded, but not past the end."""
        while True:
            start, rate = self.clock, self.rows_an_hour()
            enough = start + rows / rate if rate else math.inf
            # A change may alter the pace of the rows, or the end.
            end = min(enough, self._experiment.next_change(), self.settings.hours)
            self._advance_to(max(start, end))
            if end == enough or not self.running:
                return
            rows -= rate * (end - start)

    def rows_an_hour(self) -> float:
        """About how fast the tables grow, at most."""
        return self.scheduler.candidate_rate

    def checked_measures(self) -> dict[str, float]:
        """`measures` as plain numbers. None becomes NaN.

        Raises:
            InputError: If it gives anything else.
        """
        found, method = self.measures(), type(self).measures
        if not isinstance(found, Mapping):
            raise InputError(f"{where(method)} must return a dict of numbers.")
        numbers: dict[str, Any] = {}
        for name, value in found.items():
            value = value.item() if isinstance(value, np.generic) else value
            if not isinstance(value, Real | None):
                raise InputError(f"{where(method)} gave {name} as {value!r:.60}, not as a number.")
            numbers[str(name)] = math.nan if value is None else value
        return numbers

    def register_agent(self, agent: mesa.Agent) -> None:
        super().register_agent(agent)
        self._experiment.note_agent("add", agent)

    def deregister_agent(self, agent: mesa.Agent) -> None:
        super().deregister_agent(agent)
        self._experiment.note_agent("remove", agent)

    def _build(self) -> None:
        self.setup()

    def _check_settings(self, settings: Any) -> None:
        """Refuse settings that are valid in themselves, and do not suit this run."""

    def _check_change(self, change: Any) -> None:
        """Refuse a change whose further actions, those of this model alone, cannot be taken."""

    def _finish_change(self, change: Any) -> None:
        """Take those further actions."""

    def _new_name(self, number: int) -> str:
        """The id of the animal with this number."""
        return str(number)

    def _move_time(self, end: float) -> None:
        super()._move_time(end)
        self.running = self.clock < self.settings.hours

    def _refuse_more_rows(self, limit: int, remedy: str) -> None:
        if (rows := self.rows_an_hour() * (self.settings.hours - self.clock)) > limit:
            raise InputError(
                f"This run may record {rows:.3g} rows, and the limit is {limit:,}. {remedy}"
            )

    def _as_run(self, growing: Mapping[str, Any]) -> Any:
        story = self._experiment.scenario(), self.clock, self._experiment.log()
        return self.run_class(*story, growing, self.whole_tables(), self.picture)
