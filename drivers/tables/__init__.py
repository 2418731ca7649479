"""Tables, from delimited text or from columns in memory.

`parser` turns text into `Rows`, with `header` to say which column is which. `readings` and `nodes` turn `Rows` from
any source into values, with `cells` for each number and time. A kind of table is a `Schema`: a table of names.
"""

from motemap.drivers.tables.nodes import TableSource, read_aliases, read_heights, read_positions
from motemap.drivers.tables.rows import MemoryTable
from motemap.drivers.tables.writer import write_table

__all__ = ["MemoryTable", "TableSource", "read_aliases", "read_heights", "read_positions", "write_table"]
