"""How much is read at once, and the sizes past which a file is refused."""

BATCH_BYTES = 8 << 20
SAMPLE_BYTES = 256 << 10
SAMPLE_ROWS = 500

MOST_ROW_BYTES = 128 << 20
MOST_COLUMNS = 20_000
MOST_CLASSES = 10_000
# A workbook, or JSON that is one object, has to be held in memory whole.
MOST_WHOLE_BYTES = 1 << 30

TOO_LONG = f"it is over the limit of {MOST_ROW_BYTES >> 20} MB for one row. Split it into shorter documents"
