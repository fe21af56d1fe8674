"""Users' own files: one reader and one writer for every command."""
