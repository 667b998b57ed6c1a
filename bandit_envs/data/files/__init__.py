"""Opens files of each format."""
