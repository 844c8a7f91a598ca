"""The version of this copy of the code, which in an experiment folder need not be the installed one."""

VERSION = "0.4.0"
