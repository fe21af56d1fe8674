"""What the labelling commands make of a model's answers: tables, files and displays."""
