"""Rich renderings of runs, cases and diffs, shared by the command line, the app and exports."""
