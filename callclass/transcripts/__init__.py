"""Other programs' files to records: a file for each format. No numpy."""
