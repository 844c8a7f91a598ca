"""Search that may copy from a translation memory's near matches."""
