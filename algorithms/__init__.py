"""One file per Processing algorithm, named after its id. What they share is in `gis/`."""
