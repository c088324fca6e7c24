"""The compiled search for neighbours, among animals that fly straight.

Animals are sorted into cells now and then. Since that, none can have gone further than the highest
speed allows, so a search that is widened by as much misses no one. In open space the cells repeat
like tiles, and far animals that share a cell are told apart by their distance.
"""

import math

import numpy as np

from herdsim.caching import cached_jit

# The columns of `flights`, all x + iy. PACE is the time of that place, plus i times the speed.
PLACE, HEADING, PACE, TRAVELLED = range(4)
# The entries of `layout`. A WIDTH of 0 means that space does not wrap.
SORTED_AT, CELL_X, CELL_Y, COLUMNS, ROWS, FASTEST, WIDTH, HEIGHT, TYPICAL_REACH = range(9)
PERSONAL_SPACE, ALIGNMENT_RADIUS, SIGHT, NEAREST, BLIND_COSINE = range(9, 14)
# The columns of `found`. WHO is the squared distance, plus i times the row in `flights`.
GAP, WHO = range(2)


@cached_jit
def place_at(flights: np.ndarray, row: int, time: float) -> complex:
    """Where an animal is, before any wrapping."""
    pace = flights[row, PACE]
    path = pace.imag * (time - pace.real)
    heading = flights[row, HEADING]
    return flights[row, PLACE] + complex(heading.real * path, heading.imag * path)


@cached_jit
def catch_up(flights: np.ndarray, layout: np.ndarray, row: int, time: float) -> None:
    """Start an animal's straight line afresh from where it now is."""
    place = place_at(flights, row, time)
    flights[row, TRAVELLED] += place - flights[row, PLACE]
    if layout[WIDTH]:
        place = complex(place.real % layout[WIDTH], place.imag % layout[HEIGHT])
    flights[row, PLACE] = place
    flights[row, PACE] = complex(time, flights[row, PACE].imag)


@cached_jit
def sort_into_cells(
    flights: np.ndarray, layout: np.ndarray, time: float, side: float
) -> np.ndarray:
    """Where each cell's animals begin in this same array, and then their rows, cell by cell."""
    columns = rows = int(1.5 * math.sqrt(len(flights))) + 8
    layout[CELL_X] = layout[CELL_Y] = side
    if layout[WIDTH]:
        columns = int(max(1, min(columns, layout[WIDTH] / side)))
        rows = int(max(1, min(rows, layout[HEIGHT] / side)))
        layout[CELL_X] = layout[WIDTH] / columns
        layout[CELL_Y] = layout[HEIGHT] / rows
    layout[COLUMNS] = columns
    layout[ROWS] = rows
    layout[SORTED_AT] = time

    count = columns * rows
    cells = np.zeros(count + 1 + len(flights), np.int64)
    homes = np.full(len(flights), -1)
    for row in range(len(flights)):
        place = place_at(flights, row, time)
        if math.isfinite(place.real):
            column = math.floor(place.real / layout[CELL_X]) % columns
            homes[row] = math.floor(place.imag / layout[CELL_Y]) % rows * columns + column
            cells[homes[row]] += 1
    cells[0] += count + 1
    for cell in range(count):
        cells[cell + 1] += cells[cell]
    for row in range(len(flights)):
        if homes[row] >= 0:
            cells[homes[row]] -= 1
            cells[cells[homes[row]]] = row
    return cells


@cached_jit
def within(
    flights: np.ndarray,
    cells: np.ndarray,
    layout: np.ndarray,
    found: np.ndarray,
    centre: complex,
    radius: float,
    time: float,
    but: int,
) -> int:
    """Put into `found` all within a radius, but for one row. Returns how many they are."""
    reach = radius + layout[FASTEST] * (time - layout[SORTED_AT])
    columns, rows = int(layout[COLUMNS]), int(layout[ROWS])
    west, across = _stretch(centre.real, reach, layout[CELL_X], columns)
    south, up = _stretch(centre.imag, reach, layout[CELL_Y], rows)
    width, height = layout[WIDTH], layout[HEIGHT]
    count = 0
    for step in range(up):
        start = (south + step) % rows * columns
        # A line of cells is one run of the array, or two where it wraps.
        for first, last in (
            (west, min(west + across, columns)),
            (0, max(west + across - columns, 0)),
        ):
            for entry in range(cells[start + first], cells[start + last]):
                row = cells[entry]
                gap = place_at(flights, row, time) - centre
                if width:
                    x = gap.real - width * np.rint(gap.real * (1 / width))
                    gap = complex(x, gap.imag - height * np.rint(gap.imag * (1 / height)))
                square = gap.real * gap.real + gap.imag * gap.imag
                found[count, GAP] = gap
                found[count, WHO] = complex(square, row)
                count += (square < radius * radius) & (row != but)
    return count


@cached_jit
def _stretch(centre: float, reach: float, side: float, cells: int) -> tuple[int, int]:
    """The first cell along one axis that a search touches, and how many."""
    if 2 * reach >= side * cells:
        return 0, cells
    first = math.floor((centre - reach) / side)
    return first % cells, min(math.floor((centre + reach) / side) - first + 1, cells)


@cached_jit
def _in_view(found: np.ndarray, count: int, heading: complex, blind_cosine: float) -> int:
    """Keep those that are not in the blind angle behind."""
    if blind_cosine <= -1:
        return count
    kept = 0
    for entry in range(count):
        ahead = (found[entry, GAP] * heading.conjugate()).real
        if ahead >= blind_cosine * math.sqrt(found[entry, WHO].real):
            found[kept, GAP] = found[entry, GAP]
            found[kept, WHO] = found[entry, WHO]
            kept += 1
    return kept


@cached_jit
def nearest(
    flights: np.ndarray,
    cells: np.ndarray,
    layout: np.ndarray,
    found: np.ndarray,
    centre: complex,
    wanted: int,
    time: float,
    but: int,
) -> int:
    """As `within`, for the nearest few at any distance that are in view of the row `but`."""
    radius = 1.5 * layout[TYPICAL_REACH]
    while True:
        count = within(flights, cells, layout, found, centre, radius, time, but)
        if but >= 0:
            count = _in_view(found, count, flights[but, HEADING], layout[BLIND_COSINE])
        if count >= wanted or radius == math.inf:
            break
        covers_all_cells = 2 * radius > layout[CELL_X] * layout[COLUMNS]
        radius = math.inf if covers_all_cells else 2 * radius
    for place in range(min(count, wanted)):
        best = place
        for entry in range(place + 1, count):
            if found[entry, WHO].real < found[best, WHO].real:
                best = entry
        for column in GAP, WHO:
            found[place, column], found[best, column] = found[best, column], found[place, column]
    return min(count, wanted)


@cached_jit
def neighbours(
    flights: np.ndarray,
    cells: np.ndarray,
    layout: np.ndarray,
    found: np.ndarray,
    row: int,
    time: float,
) -> int:
    """Put into `found` those whom an animal heeds, by distance or as the nearest few."""
    centre = place_at(flights, row, time)
    if layout[NEAREST]:
        return nearest(flights, cells, layout, found, centre, int(layout[NEAREST]), time, row)
    count = within(flights, cells, layout, found, centre, layout[SIGHT], time, row)
    return _in_view(found, count, flights[row, HEADING], layout[BLIND_COSINE])


@cached_jit
def sense(
    flights: np.ndarray,
    cells: np.ndarray,
    layout: np.ndarray,
    found: np.ndarray,
    row: int,
    time: float,
) -> tuple[int, int, complex, complex, complex]:
    """Bring an animal to the present, and sum up its neighbours as the fields of `Neighbours`."""
    catch_up(flights, layout, row, time)
    count = neighbours(flights, cells, layout, found, row, time)
    crowding = 0
    repulsion = attraction = alignment = 0j
    distance = 0.0
    for entry in range(count):
        distance = math.sqrt(found[entry, WHO].real)
        gap = found[entry, GAP]
        scale = 1 / distance if distance else 0.0
        toward = complex(gap.real * scale, gap.imag * scale)
        if distance < layout[PERSONAL_SPACE]:
            crowding += 1
            repulsion -= toward
        else:
            attraction += toward
            if distance < layout[ALIGNMENT_RADIUS]:
                alignment += flights[int(found[entry, WHO].imag), HEADING]
    if layout[NEAREST] and distance:  # A running median, which only sets the size of the cells
        layout[TYPICAL_REACH] *= 1.01 if distance > layout[TYPICAL_REACH] else 1 / 1.01
    return count, crowding, repulsion, attraction, alignment


@cached_jit
def group_sizes(
    flights: np.ndarray, layout: np.ndarray, found: np.ndarray, time: float
) -> np.ndarray:
    """The sizes of the groups, in each of which a chain of animals within sight joins any two."""
    layout = layout.copy()
    cells = sort_into_cells(flights, layout, time, layout[SIGHT] / 2)
    groups = np.full(len(flights), -1)
    waiting = np.empty(len(flights), np.int64)
    sizes = np.zeros(len(flights), np.int64)
    count = 0
    for first in range(len(flights)):
        if groups[first] >= 0 or not math.isfinite(flights[first, PLACE].real):
            continue
        groups[first] = count
        waiting[0] = first
        left = 1
        while left:
            left -= 1
            row = waiting[left]
            sizes[count] += 1
            centre = place_at(flights, row, time)
            for entry in range(
                within(flights, cells, layout, found, centre, layout[SIGHT], time, row)
            ):
                other = int(found[entry, WHO].imag)
                if groups[other] < 0:
                    groups[other] = count
                    waiting[left] = other
                    left += 1
        count += 1
    return sizes[:count]
