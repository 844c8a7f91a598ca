"""Files, text, languages, settings and paths. Training depends on this folder, so an edit here retrains."""
