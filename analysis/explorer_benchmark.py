"""Frames a second of the explorer, as drawn by headless Chromium with no graphics card.

python -m analysis.explorer_benchmark [--seconds 5] [--picture docs/images/explorer.png]
"""

import argparse
import json
import time

from playwright.sync_api import Page

from analysis.browser import chromium, explorer
from herdsim.explorer.presets import load_presets
from herdsim.explorer.session import Session

LAPTOP, PROJECTOR = (1366, 680), (1920, 1080)

# The window, the model, the animals, and a button to press.
CASES = [
    (LAPTOP, "Herd", 20, "Both"),
    (PROJECTOR, "Herd", 20, "Truth"),
    (PROJECTOR, "Herd", 20, "Both"),
    (PROJECTOR, "Herd", 100, "Both"),
    (PROJECTOR, "Colony", 20, None),
]

# A frame counts if the browser paints while the stage holds a picture that it has not painted yet.
_COUNT = """seconds => new Promise(done => {
    const stage = document.querySelector(".stage"), start = performance.now();
    let frames = 0, seen = stage.firstChild;
    const look = () => {
        frames += stage.firstChild !== seen;
        seen = stage.firstChild;
        const passed = (performance.now() - start) / 1000;
        passed < seconds ? requestAnimationFrame(look) : done(frames / passed);
    };
    requestAnimationFrame(look);
})"""


def frame_rate(page: Page, model: str, animals: int, view: str | None, seconds: float) -> float:
    """Fill the trails, plots and network, and then count frames at the default speed."""

    def press(name: str) -> None:
        page.get_by_role("button", name=name, exact=True).click()

    press(model)
    key, least = ("followers", 1) if model == "Herd" else ("bats", 2)
    page.fill(f"[name={key}]", str(animals - least))
    usual = page.input_value("[name=speed]")
    page.select_option("[name=speed]", "6")
    press("Step")
    press("Step")
    page.select_option("[name=speed]", usual)
    if view:
        press(view)
    press("Play")
    page.get_by_role("button", name="Pause").wait_for()
    rate = page.evaluate(_COUNT, seconds)
    drawn = page.locator(".stage .animal:not(.leader, .fix)").count()
    if drawn != animals:
        raise RuntimeError(f"The page drew {drawn} animals, not {animals}.")
    press("Pause")
    page.get_by_role("button", name="Play").wait_for()
    return rate


def python_cost(model: str, animals: int, view: str | None) -> float:
    """The CPU milliseconds that it takes to advance the model and make one frame."""
    session = Session(load_presets())
    if model == "Colony":
        presets = session.answer([])["controls"]["presets"]
        session.on_preset([one["model"] for one in presets].index("colony"))
    size = ["set", "followers" if model == "Herd" else "bats", animals]
    session.answer([size, ["speed", 6], ["step"], ["step"], ["speed", 3], ["play", True]])
    session.on_view((view or "").lower())
    start = time.process_time()
    for _ in range(100):
        json.dumps(session.answer([["tick", 1 / 30]]))
    return 10 * (time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5, help="of play in each case")
    parser.add_argument("--picture", help="a file for a screenshot of the first case")
    options = parser.parse_args()
    print("| Window | Model | Animals | View | Python CPU a frame | Frames a second |")
    print("|---" * 6 + "|")
    with explorer() as address, chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.goto(address)
        for (width, height), model, animals, view in CASES:
            page.set_viewport_size({"width": width, "height": height})
            rate = frame_rate(page, model, animals, view, options.seconds)
            if options.picture and (width, height) == LAPTOP:
                page.screenshot(path=options.picture)
            cost = f"{python_cost(model, animals, view):.1f} ms"
            cells = (f"{width} x {height}", model, animals, view or "", cost, round(rate))
            print("|", " | ".join(map(str, cells)), "|")


if __name__ == "__main__":
    main()
