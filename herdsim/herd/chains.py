"""Who follows whom. The targets always form trees, each with a leader at its root."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from herdsim.dynamics.motions import Attracted, Motion
from herdsim.errors import InputError
from herdsim.herd.follower import FLEEING, LEADING, Follower
from herdsim.herd.leader import FollowLeader, Leader

if TYPE_CHECKING:
    from herdsim.herd.model import HerdModel


def chain_of(animal: Any) -> Iterator[Any]:
    """An animal, its target, that one's target and so on, up to a leader."""
    while isinstance(animal, Follower):
        yield animal
        animal = animal.target
    yield animal


def leader_of(animal: Any) -> Leader:
    """The leader at the root of an animal's targets."""
    *_, leader = chain_of(animal)
    return leader


class Chains:
    """Keeps the animals' targets, their wakes and the truth about them in step.

    Attributes:
        bonded: The animals whose targets are fixed.
    """

    def __init__(self, model: "HerdModel") -> None:
        self.bonded: dict[Follower, None] = {}
        self._model = model
        self._scheduler = model.scheduler
        self._bonds: dict[str, str] = {}
        self._cells = model.recorder.cells["links"]
        self._recorded: dict[Follower, tuple] = {}
        self._behind: dict[Any, dict[Follower, None]] = defaultdict(dict)  # By their targets
        self._trailing: dict[Any, dict[Follower, None]] = defaultdict(dict)  # By whom they follow
        self._ahead: dict[Follower, Any] = {}

    def behind(self, animal: Any) -> list[Follower]:
        """Those whose target an animal is."""
        return list(self._behind[animal])

    def length_behind(self, animal: Follower) -> int:
        """The number of animals in the longest chain that starts with this one."""
        return 1 + max(map(self.length_behind, self._behind[animal]), default=0)

    def retarget(self, animal: Follower, target: Any) -> bool:
        """Give an animal a target, unless it leads, or that would close a loop."""
        if not isinstance(target, Follower | Leader) or target.model is not self._model:
            raise InputError(f"{animal.name} can only follow a follower or leader of its own herd.")
        if animal.leads or animal in chain_of(target):
            return False
        self._set_target(animal, target)
        return True

    def take_bonds(self, bonds: dict[str, str], by_name: dict[str, Any]) -> None:
        """Make the bonds that have changed. A bond to an animal that has gone is not made."""
        names = {**self._bonds, **bonds}.keys() & by_name.keys()
        changed = [by_name[n] for n in by_name if n in names and bonds.get(n) != self._bonds.get(n)]
        self._bonds = bonds
        for animal in changed:
            self.bonded.pop(animal, None)
            self.retarget(animal, leader_of(animal))
        for animal in changed:
            if (target := by_name.get(bonds.get(animal.name, ""))) is None:
                continue
            if animal in chain_of(target):  # Some choice on the way closes a loop, and is undone.
                free = next(one for one in chain_of(target) if one not in self.bonded)
                self.retarget(free, leader_of(free))
            if animal.leads and animal.leads is not target:
                self.hand_over(animal.leads, self.successor(animal))
            self.retarget(animal, target)
            self.bonded[animal] = None

    def may_lead(self, animal: Follower, leader: Leader) -> bool:
        """Whether an animal is in a leader's tree, and is bound to no other animal."""
        free = animal not in self.bonded or animal.target is leader
        return free and animal.present and not animal.leads and leader_of(animal) is leader

    def successor(self, holder: Follower) -> Follower | None:
        """The highest in rank of those who could lead in an animal's place."""
        leader = leader_of(holder)
        heirs = (one for one in self._model.followers if self.may_lead(one, leader))
        return max(heirs, key=lambda heir: heir.rank, default=None)

    def hand_over(self, leader: Leader, successor: Follower | None) -> None:
        """Let another animal lead, or with None let the leader be a point of its own again."""
        former, position = leader.holder, (successor or leader).position
        velocity = leader.body.velocity
        if successor:
            successor.leads = leader
            self._set_target(successor, leader)
            if successor.state != FLEEING:
                successor.rejoin()
        leader.holder = successor
        assert leader.wake is not None
        leader.wake.take_up(
            Motion() if successor else leader.law, successor.wake if successor else None
        )
        leader.wake.start(position)
        leader.body.velocity = velocity
        if former:
            former.leads = None
            former.aim_at(leader)
            if former.state == LEADING:
                former.rejoin()
        for animal in self._trailing[leader]:
            self._announce(animal)

    def drop(self, animal: Follower) -> None:
        """Take out an animal that is being removed. Those behind it go on to its own target."""
        for orphan in self.behind(animal):
            self.bonded.pop(orphan, None)
            self._set_target(orphan, animal.target)
        self.bonded.pop(animal, None)
        self._behind[animal.target].pop(animal, None)
        self._trailing[self._ahead.pop(animal, None)].pop(animal, None)
        self._model.movement_clock.catch_up(self._model.clock)
        assert animal.wake is not None
        animal.wake.take_up(Motion())

    def take_up(self, animal: Follower, motion: Motion) -> None:
        """Move an animal in a new way through its wake."""
        wake = animal.wake
        assert wake is not None
        animal.on_course = bool(animal.leads and animal.ahead)
        if animal.leads and animal.ahead:
            animal.ahead = None
            wake.take_up(animal.leads.law)
        elif isinstance(motion, FollowLeader):
            self._refuse_loop(animal)
            offset = Attracted(0j, motion.alpha, motion.sigma)
            wake.take_up(offset, animal.ahead.wake, (motion.alpha,))
        else:
            wake.take_up(motion)
            if (position := motion.start(here := animal.position)) != here:
                animal.position = position
        if before := self._ahead.pop(animal, None):
            del self._trailing[before][animal]
        if animal.ahead:
            self._ahead[animal] = animal.ahead
            self._trailing[animal.ahead][animal] = None
        self._announce(animal)

    def _set_target(self, animal: Follower, target: Any) -> None:
        self._behind[animal.target].pop(animal, None)
        self._behind[target][animal] = None
        animal.aim_at(target)

    def _refuse_loop(self, animal: Follower) -> None:
        """A user's own motion may follow another animal than the target."""
        ahead = animal.ahead
        while ahead is not None:
            if ahead is animal:
                raise InputError(
                    f"{animal.name} cannot follow {animal.ahead.name}: that is a loop."
                )
            ahead = ahead.holder or ahead.ahead

    def _announce(self, animal: Follower) -> None:
        """Bring the truth up to date for an animal, and for all whose party it sets."""
        animal.status = animal.describe()
        link = animal.status[1:3]
        if link != self._recorded.get(animal):
            self._recorded[animal] = link
            self._cells += (animal.name, self._scheduler.now, link[0], link[1])
            for follower in self._trailing.get(animal, ()):
                self._announce(follower)
