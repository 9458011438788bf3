"""Making a test's cases, the same ones for a seed on any machine.

`cases` is the way in. It fills `templates` with words from `lexicons` or from a masked language
model (`masks`), or reads rows through `datasets` and `label_column`; then `perturb/` adds variants.
Every random choice comes from `sampling`. Finally `spool` gives each case its key and keeps it in a
temporary file, from which each system reads it.
"""
