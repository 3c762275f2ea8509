"""Compiled code. It is only an optimisation: the tests compare it with the plain versions."""
