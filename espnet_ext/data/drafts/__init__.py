"""Timed words as files for ELAN, Praat and video players: one for each recording."""
