"""The command line, with a module for each command or family of commands.

`main` gathers the commands and turns errors into exit statuses. A command is parsed by the classes
in `command`, gets its workbench from `surroundings`, calls one of its methods, and prints the
answer through `output`, as JSON or as a table from `runtally.views`.

Every module here is imported for `runtally --help`, so each command imports heavy libraries itself.
"""
