"""Models and engines that are not our own: Hub models, language models behind an endpoint, and CTranslate2.

They are plug-ins. nmt/translation/kinds/table.py names the first two, and nmt/translation/loading.py the third.
"""
