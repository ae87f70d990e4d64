"""Charts as plain data, and their matplotlib renderer."""
