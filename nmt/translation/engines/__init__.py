"""What runs a model: torch, or CTranslate2 on a converted copy."""
