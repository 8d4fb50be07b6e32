"""Resizing a grid the way xterm.js does: wrapped lines are wrapped anew, except the one with the cursor."""

from .grid import TAB_WIDTH, Grid
from .pen import Pen
from .row import Row
from .widths import EMPTY, WIDE_TAIL


def resize(grid: Grid, cols: int, height: int, above: list[Row], rewrap: bool) -> None:
    """`above` are the rows just taken from the end of the scrollback, as some may come into view."""
    rows = above + grid.rows
    cursor = len(above) + grid.y
    saved = len(above) + grid.saved.y

    surplus = len(grid.rows) - height
    below_cursor = len(rows) - 1 - cursor
    if surplus > 0:
        del rows[len(rows) - min(surplus, below_cursor) :]
    elif below_cursor:
        rows += [Row(grid.cols) for _ in range(-surplus)]
    rows += [Row(grid.cols) for _ in range(height - len(rows))]
    hidden = len(rows) - height
    y = cursor - hidden

    if rewrap and cols != grid.cols:
        rows = _rewrap_all(rows, cursor, cols, grid.history.rows + hidden >= grid.history.limit)
        added = len(rows) - height - hidden
        saved += added
        if added > 0 and not hidden:
            # Without scrollback the text grows downward first, over the rows below the cursor.
            taken = min(added, height - 1 - y)
            del rows[len(rows) - taken :]
            y += taken
        elif len(rows) < height:
            y = max(0, y - (height - len(rows)))
            rows += [Row(cols) for _ in range(height - len(rows))]
        hidden = len(rows) - height

    for row in rows:
        row.resize(cols)
    for row in rows[:hidden]:
        grid.history.add_row(row)
    grid.rows = rows[hidden:]
    grid.cols, grid.x, grid.y = cols, min(grid.x, cols - 1), y
    grid.top, grid.bottom = 0, height - 1
    grid.saved.x, grid.saved.y = min(grid.saved.x, cols - 1), max(saved, 0) - hidden
    last_stop = max((stop for stop in grid.tabs if stop <= cols), default=0)
    grid.tabs.update(range(last_stop, cols, TAB_WIDTH))


def _rewrap_all(rows: list[Row], cursor: int, cols: int, scrollback_full: bool) -> list[Row]:
    lines: list[list[Row]] = []
    end = len(rows)
    for start in reversed(range(len(rows))):
        if start and rows[start].wrapped:
            continue
        line = rows[start:end]
        # The program redraws the line that it is editing.
        if not start <= cursor < end and (len(line) > 1 or line[0].length > cols):
            line = _rewrapped(line, cols)
            # xterm.js moves the cursor for every row that it adds, also below the cursor.
            if not scrollback_full:
                cursor += max(0, len(line) - (end - start))
        lines.append(line)
        end = start
    return [row for line in reversed(lines) for row in line]


def _rewrapped(line: list[Row], cols: int) -> list[Row]:
    texts: list[str] = []
    pens: list[Pen] = []
    for row, following in zip(line, [*line[1:], None], strict=True):
        length = row.length_before(following) if following else row.length
        texts.append(row.text[:length])
        pens += row.pens[:length]
    text = "".join(texts)
    if cols > len(line[0].text):
        text = text.rstrip(EMPTY)

    rows: list[Row] = []
    start = 0
    while start < len(text) or not rows:
        end = start + cols - (text[start + cols : start + cols + 1] == WIDE_TAIL)
        row = Row(0, wrapped=bool(rows) or line[0].wrapped)
        row.text, row.pens = text[start:end], pens[start : min(end, len(text))]
        rows.append(row)
        start = end
    return rows
