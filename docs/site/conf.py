"""The manual as a site: `make docs`. Its pages are the repository's own Markdown, links and all."""

import sys
from importlib.metadata import version as installed_version
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

project = "Rating Stream"
release = installed_version("rating-stream")

extensions = ["myst_parser", "sphinx.ext.autodoc", "generated_pages"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**.md"]
exclude_patterns = [".*", "build", "docs/site"]
myst_heading_anchors = 3
smartquotes = False  # It would turn an option's two hyphens into a dash.

default_role = "code"  # Docstrings mark code as Markdown does.
autodoc_class_signature = "separated"  # With the next line, a class shows only its fields.
autodoc_default_options = {
    "members": True,
    "undoc-members": True,
    "inherited-members": "BaseException,Exception,tuple",  # All but these classes'.
    "exclude-members": "__init__,__new__",
}
add_module_names = False
autodoc_member_order = "bysource"
python_use_unqualified_type_names = True
maximum_signature_line_length = 88

html_theme = "furo"
html_title = project
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_extra_path = ["index.html"]
html_favicon = "../../stream/web/static/icon.svg"
html_copy_source = html_show_copyright = False
