"""The explorer's sliders for a herd."""

from herdsim.explorer.sliders import COLLAR_SLIDERS, Slider
from herdsim.herd.scenario import HerdScenario

HERD_SLIDERS = (
    Slider("Herd", "followers", "Animals", "", 1, 100, step=1),
    Slider("Herd", "alpha", "Pull to the leader", "/h", 0.02, 20),
    Slider("Herd", "sigma", "Follower's noise", "{}/√h", 0.1, 20, zero=True),
    Slider("Herd", "sigma_bm", "Stray's noise", "{}/√h", 0.1, 20, zero=True),
    Slider("Leader", "rho", "Leader's noise", "{}/√h", 0.1, 20, zero=True),
    Slider("Leader", "beta", "Pull to its home", "/h", 0.01, 5, zero=True),
    Slider("Switching", "lambda12", "Rate of leaving", "/h", 0.01, 10, zero=True),
    Slider("Switching", "lambda21", "Rate of rejoining", "/h", 0.01, 10, zero=True),
    Slider("Switching", "rest_start", "Rate of resting", "/h", 0.01, 2, zero=True),
    *COLLAR_SLIDERS,
)

# Each under the key that brings its part into use.
_FOR_ADDITIONS = (
    (
        "target_rate",
        Slider("Choices", "target_rate", "Rate of choosing", "/h", 0.02, 10, zero=True),
    ),
    ("target_rate", Slider("Choices", "rank_effect", "Weight of rank", "", 0, 4, step=0.25)),
    ("target_reach", Slider("Choices", "target_reach", "Reach of a choice", "{}", 1, 100)),
    ("led_by", Slider("Choices", "handover_rate", "Rate of handover", "/h", 0.01, 2, zero=True)),
    ("speed", Slider("Journey", "speed", "Speed on the route", "{}/h", 0.1, 5)),
    ("momentum", Slider("Journey", "momentum", "Momentum", "h", 0.1, 10)),
    ("active_hours", Slider("Journey", "rhythm", "Daily rhythm", "", 0, 4, step=0.25)),
    ("predators", Slider("Predators", "flee_speed", "Speed of flight", "{}/h", 1, 50)),
    ("predators", Slider("Predators", "calm_rate", "Rate of calming", "/h", 2, 60)),
    (
        "predators",
        Slider("Predators", "alarm_radius", "Reach of an alarm", "{}", 1, 100, zero=True),
    ),
)


def sliders_for_additions(scenario: HerdScenario) -> list[Slider]:
    """For the additions that a scenario uses."""
    return [slider for key, slider in _FOR_ADDITIONS if getattr(scenario, key)]
