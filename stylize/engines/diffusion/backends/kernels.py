"""Triton kernels for the operations that only move memory. `triton_ops` launches them.

Tensors are contiguous, with channels last. Arithmetic is float32 whatever they hold. Sizes are
arguments and not constants, so a few compiled variants serve every layer and every tile.
"""

# Triton reads the annotations as it defines a kernel, and takes any but `tl.constexpr` for a type.
# mypy: allow-untyped-defs, allow-incomplete-defs

import triton
import triton.language as tl


@triton.jit
def _tile(rows, channels, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    """This program's rows and columns, and which of them exist. The third axis is the batch."""
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    column = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    return tl.program_id(2) * rows + row, column, (row < rows) & (column < channels)


@triton.jit(do_not_specialize=["rows"])
def channel_moments(
    x, moments, rows, channels, SPAN: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr
):
    """GroupNorm, first stage: each channel's count, mean and summed squared deviation in a span."""
    first = tl.program_id(0) * SPAN
    column = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    exists = column < channels
    image = x + tl.program_id(2) * rows * channels
    # Measuring from the span's first value keeps a large mean from cancelling the variance.
    pivot = tl.load(image + first * channels + column, exists, 0).to(tl.float32)
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    squares = tl.zeros((ROWS, COLUMNS), tl.float32)
    for start in tl.static_range(0, SPAN, ROWS):
        row = first + start + tl.arange(0, ROWS)[:, None]
        inside = (row < rows) & exists[None, :]
        values = tl.load(image + row * channels + column[None, :], inside, 0).to(tl.float32)
        deviation = tl.where(inside, values - pivot[None, :], 0.0)
        total += deviation
        squares += deviation * deviation
    count = tl.minimum(rows - first, SPAN).to(tl.float32)
    mean = tl.sum(total, 0) / count
    span = tl.program_id(2) * tl.num_programs(0) + tl.program_id(0)
    place = moments + span * 3 * channels + column
    tl.store(place, count, exists)
    tl.store(place + channels, pivot + mean, exists)
    tl.store(place + 2 * channels, tl.sum(squares, 0) - count * mean * mean, exists)


@triton.jit(do_not_specialize=["spans", "width"])
def group_affine(
    moments, offset, weight, bias, affine, spans, channels, width, eps, BLOCK: tl.constexpr
):
    """Second stage: pool one group's moments (Chan et al., 1979) into scales and shifts.

    They normalise x + `offset`, so the bias of the convolution before costs no pass of its own.
    """
    first = tl.program_id(0) * width
    image = moments + tl.program_id(1) * spans * 3 * channels
    pivot = tl.load(image + channels + first)
    if offset is not None:
        pivot += tl.load(offset + first).to(tl.float32)
    counts = tl.zeros((BLOCK,), tl.float32)
    total = tl.zeros((BLOCK,), tl.float32)
    squares = tl.zeros((BLOCK,), tl.float32)
    start = 0
    while start < spans * width:
        index = start + tl.arange(0, BLOCK)
        inside = index < spans * width
        channel = first + index % width
        place = image + index // width * 3 * channels + channel
        count = tl.load(place, inside, 0)
        deviation = tl.load(place + channels, inside, 0) - pivot
        if offset is not None:
            deviation += tl.load(offset + channel).to(tl.float32)
        counts += count
        total += count * deviation
        squares += tl.load(place + 2 * channels, inside, 0) + count * deviation * deviation
        start += BLOCK
    size = tl.sum(counts, 0)
    mean = tl.sum(total, 0) / size
    variance = tl.maximum(tl.sum(squares, 0) / size - mean * mean, 0.0)
    column = first + tl.arange(0, BLOCK)
    own = column < first + width
    scale = tl.load(weight + column, own, 0).to(tl.float32) * tl.rsqrt(variance + eps)
    shift = tl.load(bias + column, own, 0).to(tl.float32) - (pivot + mean) * scale
    if offset is not None:
        shift += tl.load(offset + column, own, 0).to(tl.float32) * scale
    scales = affine + tl.program_id(1) * 2 * channels + column
    tl.store(scales, scale, own)
    tl.store(scales + channels, shift, own)


@triton.jit(do_not_specialize=["rows"])
def scale_shift(
    x, affine, out, rows, channels, SILU: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr
):
    """Last stage: scale and shift each channel, then apply SiLU."""
    row, column, inside = _tile(rows, channels, ROWS, COLUMNS)
    scales = affine + tl.program_id(2) * 2 * channels + column
    y = tl.load(x + row * channels + column, inside, 0).to(tl.float32)
    y = y * tl.load(scales, column < channels, 0) + tl.load(scales + channels, column < channels, 0)
    if SILU:
        y *= tl.sigmoid(y)
    tl.store(out + row * channels + column, y, inside)


@triton.jit(do_not_specialize=["rows"])
def add_residual(total, other, bias, rows, channels, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    """Add a residual and a convolution's bias, in place."""
    row, column, inside = _tile(rows, channels, ROWS, COLUMNS)
    place = row * channels + column
    y = tl.load(total + place, inside, 0).to(tl.float32)
    y += tl.load(other + place, inside, 0).to(tl.float32)
    tl.store(total + place, y + tl.load(bias + column, column < channels, 0).to(tl.float32), inside)


@triton.jit(do_not_specialize=["rows"])
def add_layer_norm(
    total, other, weight, bias, out, rows, channels, eps, ROWS: tl.constexpr, COLUMNS: tl.constexpr
):
    """Add a residual in place, and write the LayerNorm of the sum. A program has whole rows."""
    row, column, inside = _tile(rows, channels, ROWS, COLUMNS)
    place = row * channels + column
    y = tl.load(total + place, inside, 0).to(tl.float32)
    y += tl.load(other + place, inside, 0).to(tl.float32)
    tl.store(total + place, y, inside)
    deviation = tl.where(inside, y - tl.sum(y, 1)[:, None] / channels, 0.0)
    y = deviation * tl.rsqrt(tl.sum(deviation * deviation, 1)[:, None] / channels + eps)
    y *= tl.load(weight + column, column < channels, 0).to(tl.float32)
    tl.store(out + place, y + tl.load(bias + column, column < channels, 0).to(tl.float32), inside)


@triton.jit(do_not_specialize=["rows"])
def geglu(x, out, rows, channels, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    """Multiply the first half of each row by the GELU of its second half."""
    row, column, inside = _tile(rows, channels, ROWS, COLUMNS)
    place = x + row * 2 * channels + column
    value = tl.load(place, inside, 0).to(tl.float32)
    gate = tl.load(place + channels, inside, 0).to(tl.float32)
    gelu = 0.5 * gate * (1 + tl.erf(gate * 0.7071067811865476))
    tl.store(out + row * channels + column, value * gelu, inside)
