"""Models and engines that are not our own: Hub models, CTranslate2, and language models behind an endpoint."""
