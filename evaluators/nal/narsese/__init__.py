"""Narsese: its syntax trees, a parser, and matching on structure."""
