"""The explorer's sliders for a herd."""

from herdsim.explorer.sliders import COLLAR_SLIDERS, Slider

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
