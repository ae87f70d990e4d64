"""R's number and table layout, and the number formats of the reports."""
