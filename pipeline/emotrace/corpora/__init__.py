"""One reader per corpus format, all giving the same table of turns."""
