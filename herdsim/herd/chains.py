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
        animal = animal.follow_target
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
        if animal.lead_role or animal in chain_of(target):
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
            if animal.lead_role and animal.lead_role is not target:
                self.hand_over(animal.lead_role, self.successor(animal))
            self.retarget(animal, target)
            self.bonded[animal] = None

    def may_lead(self, animal: Follower, leader: Leader) -> bool:
        """Whether an animal is in a leader's tree, and is bound to no other animal."""
        free = animal not in self.bonded or animal.follow_target is leader
        return free and animal.present and not animal.lead_role and leader_of(animal) is leader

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
            successor.lead_role = leader
            self._set_target(successor, leader)
            if successor.state != FLEEING:
                successor.rejoin()
        leader.holder = successor
        assert leader.own_wake is not None
        leader.own_wake.take_up(
            Motion() if successor else leader.law, successor.own_wake if successor else None
        )
        leader.own_wake.start(position)
        leader.body.velocity = velocity
        if former:
            former.lead_role = None
            former.aim_at(leader)
            if former.state == LEADING:
                former.rejoin()
        for animal in self._trailing[leader]:
            self._announce(animal)

    def drop(self, animal: Follower) -> None:
        """Take out an animal that is being removed. Those behind it go on to its own target."""
        for orphan in self.behind(animal):
            self.bonded.pop(orphan, None)
            self._set_target(orphan, animal.follow_target)
        self.bonded.pop(animal, None)
        self._behind[animal.follow_target].pop(animal, None)
        self._trailing[self._ahead.pop(animal, None)].pop(animal, None)
        self._model.movement_clock.catch_up(self._model.clock)
        assert animal.own_wake is not None
        animal.own_wake.take_up(Motion())

    def take_up(self, animal: Follower, motion: Motion) -> None:
        """Move an animal in a new way through its wake."""
        wake = animal.own_wake
        assert wake is not None
        animal.on_course = bool(animal.lead_role and animal.following_now)
        if animal.lead_role and animal.following_now:
            animal.following_now = None
            wake.take_up(animal.lead_role.law)
        elif isinstance(motion, FollowLeader):
            self._refuse_loop(animal)
            offset = Attracted(0j, motion.alpha, motion.sigma)
            wake.take_up(offset, animal.following_now.own_wake, (motion.alpha,))
        else:
            wake.take_up(motion)
            if (position := motion.start(here := animal.position)) != here:
                animal.position = position
        if before := self._ahead.pop(animal, None):
            del self._trailing[before][animal]
        if animal.following_now:
            self._ahead[animal] = animal.following_now
            self._trailing[animal.following_now][animal] = None
        self._announce(animal)

    def _set_target(self, animal: Follower, target: Any) -> None:
        self._behind[animal.follow_target].pop(animal, None)
        self._behind[target][animal] = None
        animal.aim_at(target)

    def _refuse_loop(self, animal: Follower) -> None:
        """A user's own motion may follow another animal than the target."""
        ahead = animal.following_now
        while ahead is not None:
            if ahead is animal:
                raise InputError(
                    f"{animal.name} cannot follow {animal.following_now.name}: that is a loop."
                )
            ahead = ahead.holder or ahead.following_now

    def _announce(self, animal: Follower) -> None:
        """Bring the truth up to date for an animal, and for all whose party it sets."""
        animal.truth_cells = animal.describe_truth()
        link = animal.truth_cells[1:3]
        if link != self._recorded.get(animal):
            self._recorded[animal] = link
            self._cells += (animal.name, self._scheduler.now, link[0], link[1])
            for follower in self._trailing.get(animal, ()):
                self._announce(follower)
