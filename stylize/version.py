"""The release number. A test keeps `metadata.txt` equal to it."""

VERSION = "0.2.0"
