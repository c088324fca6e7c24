"""Carrying out a run's changes, and keeping the record of them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import count, islice
from typing import TYPE_CHECKING, Any, get_args

from herdsim.core.changes import Change, Choice, Logged, check_ids, chosen
from herdsim.core.scenario import Scenario
from herdsim.core.settings import dotted
from herdsim.errors import InputError

if TYPE_CHECKING:
    from herdsim.core.simulation import Simulation


class Experiment:
    """The changes of one run: those that its scenario plans, and all that were made.

    Args:
        model: The run's model.
        planned: Its scenario.
    """

    def __init__(self, model: "Simulation", planned: Scenario) -> None:
        self._model = model
        self._planned = planned
        self._change_class = get_args(type(planned).model_fields["changes"].annotation)[0]
        self._log: list[Logged] = []
        self._unplanned: list[Logged] = []  # What the scenario lacks to describe this run
        self._begun = False
        self._as_planned = False

    def begin(self) -> None:
        """Check the plan against the agents that the model has made, and start the log."""
        self._begun = True
        if not self._planned.changes:
            return
        ids = dict.fromkeys(self._by_id())
        ever = dict(ids)
        size = len(self._model.members())
        for change in sorted(self._planned.changes, key=lambda change: change.at):
            try:
                size -= self._check(change, ids, size)
                added = self._new_ids(change, ever)
            except InputError as error:
                raise InputError(f"The change at hour {change.at:g}: {error}") from None
            for name in () if isinstance(change.remove, Choice) else change.remove:
                del ids[name]
            ids |= dict.fromkeys(added)
            ever |= dict.fromkeys(added)
            size += len(added)

    def next_change(self) -> float:
        """The hour of the next planned change."""
        hours = (change.at for change in self._planned.changes)
        return min((hour for hour in hours if hour > self._model.clock), default=math.inf)

    def carry_out(self, change: Change, time: float) -> None:
        """Make a planned change."""
        self._as_planned = True
        try:
            self._make(change)
        finally:
            self._as_planned = False

    def change_now(self, actions: Mapping[str, Any]) -> None:
        """Check and make a change that the scenario does not hold."""
        change = self._change_class(at=self._model.clock, **actions)
        self._check(change, self._by_id(), len(self._model.members()))
        self._make(change)

    def note_keys(self, keys: Mapping[str, Any], old: Scenario) -> None:
        """Log those of the keys just set that now differ."""
        for key, value in keys.items():
            head = key.partition(".")[0]
            if getattr(old, head) != getattr(self._model.settings, head):
                self.note(key, value, replayable=True)

    def note_agent(self, action: str, agent: Any) -> None:
        """Log an agent that comes or goes. One that comes has no name yet."""
        self.note(action, agent, replayable=not self._model._advancing)

    def note(self, key: str, value: Any, replayable: bool) -> None:
        """Log a change. One that the model makes itself, such as a death, is not replayable."""
        if self._begun:
            self._log.append(Logged(self._model.clock, key, value))
            if replayable and not self._as_planned:
                self._unplanned.append(self._log[-1])

    def log(self) -> list[Logged]:
        """All that has changed."""
        return list(_with_ids(self._log))

    def scenario(self) -> Scenario:
        """The scenario, with the changes that it did not plan among those that it did."""
        if not self._unplanned:
            return self._planned
        changes = list(self._planned.changes)
        actions = list(self._change_class.model_fields)
        # One change holds all of an instant, unless its actions came in another order than its own.
        groups: list[tuple[float, dict[str, list[Logged]]]] = []
        reached = math.inf, 0
        for entry in _with_ids(self._unplanned):
            action = entry.key if entry.key in actions else "set"
            if entry.hour != reached[0] or actions.index(action) < reached[1]:
                groups.append((entry.hour, defaultdict(list)))
            reached = entry.hour, actions.index(action)
            groups[-1][1][action].append(entry)
        for hour, group in groups:
            given = {
                action: _as_keys(own) if action == "set" else [entry.value for entry in own]
                for action, own in group.items()
            }
            changes.append(self._change_class(at=hour, **given))
        changes.sort(key=lambda change: change.at)
        return self._planned.model_copy(update={"changes": tuple(changes)})

    def _by_id(self) -> dict[str, Any]:
        return {str(agent.name): agent for agent in self._model.agents if hasattr(agent, "name")}

    def _check(self, change: Change, ids: Mapping[str, Any], size: int) -> int:
        """Refuse a change that cannot be made. Returns how many animals it removes."""
        self._model._check_change(change)
        if not isinstance(change.remove, Choice):
            check_ids(change.remove, ids, "animal")
            return len(change.remove)
        if change.remove.count > size:
            raise InputError(f"Cannot remove {change.remove.count} animals of {size}.")
        for member in self._model.members()[:1]:
            change.remove.check(member)
        return change.remove.count

    def _new_ids(self, change: Change, ever: Mapping[str, Any]) -> list[str]:
        """The ids of the animals to add. None is ever used twice."""
        if isinstance(change.add, int):
            names = map(self._model._new_name, count(1))
            return list(islice((name for name in names if name not in ever), change.add))
        for name in change.add:
            if name in ever:
                raise InputError(f"Cannot add {name!r}: that id is taken.")
        return list(change.add)

    def _make(self, change: Change) -> None:
        model, by_id = self._model, self._by_id()
        gone = {entry.value: None for entry in self.log() if entry.key == "remove"}
        new_ids = self._new_ids(change, by_id | gone)
        if change.set:
            model.set_parameters(**change.set)
        for agent in chosen(change.remove, by_id, model.members(), model.rngs["changes"]):
            agent.remove()
        for name in new_ids:
            model.add_animal(name)
        model._finish_change(change)


def _with_ids(entries: list[Logged]) -> Iterator[Logged]:
    """Agents by their ids. Those that have none, such as patches of food, are no animals."""
    for entry in entries:
        if entry.key not in ("add", "remove"):
            yield entry
        elif hasattr(entry.value, "name"):
            yield entry._replace(value=str(entry.value.name))


def _as_keys(entries: list[Logged]) -> dict[str, Any]:
    """Keys as a change sets them. It adds to a table, so one that was replaced is emptied first."""
    keys: dict[str, Any] = {}
    for _, key, value in entries:
        keys[key] = {} if isinstance(value, Mapping) else value
        keys |= dotted({key: value})
    return keys
