"""GIFs for slides: a figure that is redrawn at each of many times."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from PIL import Image

from herdsim.viz.colours import BLACK, BLUE, ORANGE
from herdsim.viz.figures import figure_style

FRAMES_A_SECOND = 20
INCHES = (7.2, 4.05)


class Scene(NamedTuple):
    """What a GIF shows.

    Attributes:
        draw: Draws what stays on an empty figure, and returns a function that draws a frame.
        colours: Those that it uses, besides greys.
    """

    draw: Callable[[Figure], Callable[[int], object]]
    colours: Sequence[str] = (BLUE, ORANGE)


@figure_style()
def write_gif(scene: Scene, frames: int, width: int, path: Path) -> None:
    """Write a looping GIF, `width` pixels wide, that rests for a second on its last frame."""
    figure = Figure(figsize=INCHES, dpi=(width + 0.01) / INCHES[0])
    figure.set_layout_engine("none")
    canvas, show, palette = FigureCanvasAgg(figure), scene.draw(figure), _palette(scene.colours)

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


def _palette(used: Sequence[str]) -> Image.Image:
    """One small palette for all frames, so that nothing flickers and the file stays small."""
    ramps = [(to_rgb("white"), to_rgb(colour)) for colour in used]
    ramps.append((to_rgb("0.93"), to_rgb(BLACK)))
    colours = np.unique(np.concatenate([np.linspace(*ends, 7) for ends in ramps]), axis=0)
    # Pillow matches colours coarsely, and would give the background one that is nearly white.
    colours = colours[(colours.min(axis=1) < 0.95) | (colours.min(axis=1) == 1)]
    image = Image.new("P", (1, 1))
    image.putpalette((255 * colours).round().astype(np.uint8).tobytes())
    return image
