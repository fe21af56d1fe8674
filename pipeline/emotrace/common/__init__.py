"""What every stage shares: errors, safe writes, progress and the table of turns."""
