"""Running a model with CTranslate2, which searches faster on a CPU."""
