"""Reading what users hand us: text files, hjson, the configuration and system names."""
