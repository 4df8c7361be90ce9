"""The script that fits the shipped weights."""
