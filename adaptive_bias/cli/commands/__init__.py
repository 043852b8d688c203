"""A module for each command, which defines ``command`` and is found by its file name.

``--help`` imports them all, so they import numpy and the library inside their functions.
"""
