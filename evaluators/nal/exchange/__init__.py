"""Importing and exporting the results of the BabelNAR test suite.

`result_files` reads and writes its JSON and CSV. `old_results` turns their entries into a run, and
a run into entries.
"""
