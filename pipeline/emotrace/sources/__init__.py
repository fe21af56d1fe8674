"""Download, verify and unpack."""
