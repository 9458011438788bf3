"""One module for each dialect; a module is found by its `DIALECT`."""
