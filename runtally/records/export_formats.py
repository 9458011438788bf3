"""The format of an export that a file's extension asks for."""

FORMATS_BY_EXTENSION = {".db": "store", ".xml": "junit", ".md": "markdown", ".tex": "latex"} | {
    f".{name}": name for name in ("html", "csv", "json", "parquet")
}
