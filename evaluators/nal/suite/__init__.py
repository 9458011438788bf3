"""Reading tests: from paths on the command line to parsed scripts.

`loading` finds the files, of which `babelnar_config` reads the `.hjson` ones. `native_script`
tells the three styles apart and parses OpenNARS's and ONA's; `script` parses BabelNAR's and defines
the actions of all three. `expectation` matches an expected output with printed ones. `selection`
applies `--only` and `--skip`.
"""
