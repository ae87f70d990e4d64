"""One module for each file format. Each defines a subclass of `pyeval.io.table.Table`."""
