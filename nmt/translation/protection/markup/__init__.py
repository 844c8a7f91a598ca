"""What must come through translation unchanged. Search, the report and its page share these definitions."""
