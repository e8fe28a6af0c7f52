"""Strings to tokens and terms."""
