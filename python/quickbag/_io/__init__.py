"""Containers, files and progress bars."""
