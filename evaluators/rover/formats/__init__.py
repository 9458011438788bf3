"""Reading and writing annotation files: BRAT standoff, and CoNLL columns.

`brat` turns an .ann file into entities (`spans`) and `links`, and checks their `offsets` against
the text. `conll` splits a file into `columns`, and finds the entities that their `tags` mark;
`placing` finds those in a text. A `span_table` holds many entities as arrays.
What is odd about a file is collected in `warnings`. Nothing here opens a file.
"""
