"""When two spellings are one speaker or one label."""

import unicodedata


def tidy(name: str) -> str:
    """A speaker or label without stray spaces, and with one way to write each letter."""
    visible = name.replace("\u200b", "").replace("\ufeff", "")
    return " ".join(unicodedata.normalize("NFKC", visible).split())


def speaker_key(name: str) -> str:
    """What two spellings of one speaker's name have in common."""
    return tidy(name).casefold()
