"""Thin commands: each parses its options and imports its work only when it runs."""
