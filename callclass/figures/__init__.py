"""Tables to plots and pages: the only importer of matplotlib."""
