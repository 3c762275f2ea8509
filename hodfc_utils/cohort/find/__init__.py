"""From a folder, or a table that the user typed, to the table of scans. It goes by names."""
