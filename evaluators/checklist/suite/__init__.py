"""Reading a suite in any of its forms as a `LoadedSuite`, and freezing one.

`loading` tells the forms apart. Suites in hjson or Python go through `suite`, which has
`definitions` check each test. `frozen` writes and reads folders in which every case is spelt out.
`data_file` makes a suite of a labelled table, and `starter` writes one for it that can be edited.
"""
