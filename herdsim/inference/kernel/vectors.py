"""The one vector operation that the filter is made of.

The filter's rows are so short that a compiler's own loops spend most of their time on set-up and
remainders. Padded rows and explicit vectors need neither.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

LANES = 4


def _blend(
    _: Any, out: Any, a: Any, x: Any, b: Any, y: Any, start: Any
) -> tuple[Any, Callable[..., None]]:
    """out[start:] = a * x[start:] + b * y[start:], for contiguous rows.

    `start` and the length are multiples of LANES. `out` may be `x` or `y`.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = ir.VectorType(ir.DoubleType(), LANES)
        rows = [context.make_array(out)(context, builder, values[i]) for i in (0, 2, 4)]
        factors = [vector(ir.Undefined), vector(ir.Undefined)]
        for lane in map(ir.IntType(32), range(LANES)):
            factors[0] = builder.insert_element(factors[0], values[1], lane)
            factors[1] = builder.insert_element(factors[1], values[3], lane)
        step = values[5].type(LANES)
        with cgutils.for_range_slice(builder, values[5], rows[0].nitems, step) as (index, _):
            places = [builder.gep(row.data, [index]) for row in rows]
            target, *sources = (builder.bitcast(place, vector.as_pointer()) for place in places)
            terms = [
                builder.fmul(factor, builder.load(source, align=8), flags=["contract"])
                for factor, source in zip(factors, sources, strict=True)
            ]
            builder.store(builder.fadd(*terms, flags=["contract"]), target, align=8)

    row = types.float64[::1]
    return types.void(row, types.float64, row, types.float64, row, types.intp), generate


blend: Callable[..., None] = intrinsic(_blend)
