"""The base of both simulators: a Mesa model that is freed once nothing refers to it."""

from itertools import count

import mesa


class Model(mesa.Model):
    """Numbers its own agents.

    Mesa 3.3 counts them in `Agent._ids`, a dictionary that keeps every model alive for good.
    """

    def __init__(self, *, rng: int | None = None) -> None:
        super().__init__(rng=rng)
        self._agent_numbers = count(1)

    def register_agent(self, agent: mesa.Agent) -> None:
        """Add an agent. Mesa calls this as the agent is made."""
        getattr(mesa.Agent, "_ids", {}).pop(self, None)
        agent.unique_id = next(self._agent_numbers)
        super().register_agent(agent)
