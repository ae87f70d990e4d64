"""Sphinx configuration. From the project's root: sphinx-build docs build/site"""

project = "pyeval"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_title = "pyeval"
default_role = "literal"
myst_heading_anchors = 3
# The pages also link to files of the repository that are not part of the site.
suppress_warnings = ["myst.xref_missing"]
autodoc_member_order = "bysource"
autodoc_typehints_format = "short"
