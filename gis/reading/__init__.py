"""From layers, tables and GPX files to flat arrays."""
