"""The participants tables: their columns and rows, the groups, and who is in the cohort."""
