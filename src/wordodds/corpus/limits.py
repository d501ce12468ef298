"""How much is read at once, and the sizes past which a file is refused."""

BATCH_BYTES = 8 << 20
SAMPLE_BYTES = 256 << 10
SAMPLE_ROWS = 500

MOST_TEXT_BYTES = 100_000_000
# The search for the end of a row gives up here, which leaves room for escapes and for other columns.
MOST_ROW_BYTES = MOST_TEXT_BYTES * 4 // 3
MOST_COLUMNS = 20_000
MOST_CLASSES = 10_000
# A workbook or a compressed Parquet file has to be held in memory whole.
MOST_WHOLE_BYTES = 1 << 30

TOO_LONG = f"it is over the limit of {MOST_TEXT_BYTES:,} bytes for a document. Split it into shorter ones"
