"""The parts of `export`: choosing what to write, and a writer for each format."""
