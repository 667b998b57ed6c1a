"""Reads tables from files, DataFrames and arrays."""
