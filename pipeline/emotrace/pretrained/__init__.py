"""Fetching a pretrained transformer and converting it to the dialogue encoder's layout."""
