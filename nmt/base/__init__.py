"""What every part needs: errors, files, settings, paths and progress."""
