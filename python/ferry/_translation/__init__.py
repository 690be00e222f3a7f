"""Hands Python functions, and what their names mean, to the translator."""
