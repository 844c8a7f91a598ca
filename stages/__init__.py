"""One Typer command for each stage of dvc.yaml. Run one as `python -m stages.<name>`."""
