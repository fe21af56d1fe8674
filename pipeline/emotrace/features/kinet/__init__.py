"""KI-Net's inputs: pieces, subgraphs and phrase spans."""
