"""What runs a model: torch, CTranslate2 on a converted copy, or a server."""
