"""One file in, its contents out: tables, matrices of numbers, motion, and an image's header."""
