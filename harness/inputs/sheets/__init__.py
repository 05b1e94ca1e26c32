"""The one reader of users' tables: CSV, TSV, Excel and DataFrames."""

from harness.inputs.sheets.cells import DateOrder, DecimalMark, fold
from harness.inputs.sheets.labels import among, usual_spellings
from harness.inputs.sheets.sheet import Sheet, read_sheet

__all__ = ["DateOrder", "DecimalMark", "Sheet", "among", "fold", "read_sheet", "usual_spellings"]
