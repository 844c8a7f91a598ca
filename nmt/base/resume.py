"""To go."""

from nmt.base.layout import lasting_folder

__all__ = ["lasting_folder"]
