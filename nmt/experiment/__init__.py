"""An experiment folder: what params.yaml asks for, and the work behind each stage. Only this part reads it."""
