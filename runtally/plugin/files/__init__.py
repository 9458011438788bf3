"""Reading users' files as people really save them, and writing files without losing any.

`text` turns a path into hashed bytes and into text; `tables`, `hjson_file` and `json_lines` parse
that. `paths` and `names` find files and name the systems that they hold. `outputs` writes.
"""
