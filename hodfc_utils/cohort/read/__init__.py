"""From the table of scans to series, motion and regions, with the checks on the data itself."""
