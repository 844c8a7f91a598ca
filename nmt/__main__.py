"""Lets `python -m nmt` run the `nmt` program."""

from nmt.cli.main import main

main()
