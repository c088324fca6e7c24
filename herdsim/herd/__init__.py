"""A herd of Mesa agents that follow a leader."""

from herdsim.herd.follower import Follower
from herdsim.herd.leader import FollowLeader, Leader
from herdsim.herd.model import HerdModel, simulate_herd
from herdsim.herd.scenario import HerdScenario
from herdsim.herd.tables import HerdRun

__all__ = [
    "FollowLeader",
    "Follower",
    "HerdModel",
    "HerdRun",
    "HerdScenario",
    "Leader",
    "simulate_herd",
]
