"""The one reader of users' tables: CSV, TSV, Excel and DataFrames."""

from harness.inputs.sheets.cells import DateOrder, DecimalMark, fold
from harness.inputs.sheets.sheet import Sheet, read_sheet

__all__ = ["DateOrder", "DecimalMark", "Sheet", "fold", "read_sheet"]
