"""ConceptNet and SenticNet as Parquet, and the token graph built from them."""
