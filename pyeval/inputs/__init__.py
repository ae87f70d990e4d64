"""The border: columns of any library become validated tallies."""
