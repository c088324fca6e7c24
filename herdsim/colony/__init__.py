"""A bat colony of Mesa agents."""

from herdsim.colony.bat import Bat, State
from herdsim.colony.measures import knowledge_curve, measure_colony
from herdsim.colony.model import ColonyModel, simulate_colony
from herdsim.colony.records import ColonyRun
from herdsim.colony.rules import RULES, recruitment_rule
from herdsim.colony.scenario import ColonyScenario
from herdsim.colony.trips import Trip

__all__ = [
    "RULES",
    "Bat",
    "ColonyModel",
    "ColonyRun",
    "ColonyScenario",
    "State",
    "Trip",
    "knowledge_curve",
    "measure_colony",
    "recruitment_rule",
    "simulate_colony",
]
