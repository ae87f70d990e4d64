"""Text, HTML and workbook output."""
