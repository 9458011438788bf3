"""The inputs of a run: the texts, the gold, and each system's annotations.

`files` finds their bytes on disk or in the store, and `documents` parses those into one `Document`
for each text. `listing` names the files of a folder, and `conll_inputs` turns CoNLL into BRAT.
"""
