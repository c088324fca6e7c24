"""A flock of Mesa agents that steer by their neighbours."""

from herdsim.flock.flocker import Flocker, Neighbours
from herdsim.flock.model import FlockModel
from herdsim.flock.scenario import FlockScenario

__all__ = ["FlockModel", "FlockScenario", "Flocker", "Neighbours"]
