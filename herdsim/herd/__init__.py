"""A herd of Mesa agents that follow a leader."""

from herdsim.herd.follower import Follower
from herdsim.herd.leader import Leader
from herdsim.herd.model import HerdModel, simulate_herd
from herdsim.herd.recorder import HerdRun
from herdsim.herd.scenario import HerdScenario

__all__ = ["Follower", "HerdModel", "HerdRun", "HerdScenario", "Leader", "simulate_herd"]
