"""A folder whose files are each labelled once, for callclass-label-folder. No numpy."""
