"""Reads CoNLL-U into NumPy and Arrow columns, with no Python object for each word.

Data passes through the modules in this order:

1. `sources` gives a file's bytes, a few megabytes at a time.
2. `lines` finds the token lines and their ten columns. `mending` first repairs rows that do not
   have them.
3. `blocks` cuts the lines into whole sentences and encodes their columns. It leaves out
   `white_tokens`, normalises `characters`, and notes the file's `defects`.
4. `treebank` joins the blocks of one file, and notes where its `documents` begin.
5. `words` selects the syntactic words of some of its sentences, which is what gets scored.

All of them use `fields` (what CoNLL-U's values mean) and `columns` (array helpers and
vocabularies). `lookups` holds what the metrics need to know about each distinct value, and
`notices` sums up the warnings about many files.

A *row* is any token line: a word, a multiword token (`3-4`) or an empty node (`3.1`). The *running
text* is the tokens' forms end to end without spaces, and its offsets count UTF-8 bytes.
"""
