"""Narsese, the language of NARS reasoners.

`parser` turns text into the trees of `syntax`, and `matching` compares them by structure.
`canonical` spells equal terms alike, so that they can be compared as text.
"""
