"""GIFs for slides: a figure that is redrawn at each of many times."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from PIL import Image

from herdsim.viz.page import BLACK, BLUE, ORANGE, figure_style

FRAMES_A_SECOND = 20
INCHES = (7.2, 4.05)

# Draws what stays on an empty figure, and returns a function that draws the frame of a number.
Scene = Callable[[Figure], Callable[[int], object]]


@figure_style()
def write_gif(scene: Scene, frames: int, width: int, path: Path) -> None:
    """Write a looping GIF, `width` pixels wide, that rests for a second on its last frame."""
    figure = Figure(figsize=INCHES, dpi=(width + 0.01) / INCHES[0])
    figure.set_layout_engine("none")
    canvas, show, palette = FigureCanvasAgg(figure), scene(figure), _palette()

    def picture(frame: int) -> Image.Image:
        show(frame)
        canvas.draw()
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        return image.quantize(palette=palette, dither=Image.Dither.NONE)

    pictures = map(picture, range(frames))
    durations = [1000 // FRAMES_A_SECOND] * (frames - 1) + [1000]
    next(pictures).save(
        path, "GIF", save_all=True, append_images=pictures, duration=durations, loop=0
    )


def _palette() -> Image.Image:
    """One small palette for all frames, so that nothing flickers and the file stays small."""
    white, grey, blue, orange, black = map(to_rgb, ("white", "0.93", BLUE, ORANGE, BLACK))
    ramps = [(white, blue), (white, orange), (grey, black)]
    colours = np.unique(np.concatenate([np.linspace(*ends, 7) for ends in ramps]), axis=0)
    image = Image.new("P", (1, 1))
    image.putpalette((255 * colours).round().astype(np.uint8).tobytes())
    return image
