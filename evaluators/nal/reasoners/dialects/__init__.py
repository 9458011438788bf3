"""The built-in dialects. To add one, write a module here whose `DIALECT` is a `Dialect`.

`opennars` holds what the OpenNARS versions share.
"""
