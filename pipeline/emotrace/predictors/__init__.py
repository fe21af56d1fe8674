"""Each model joined to its features: raw turns in, probabilities out."""
