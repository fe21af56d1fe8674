"""Turns to model inputs, for the stages and for Recognizer alike."""
