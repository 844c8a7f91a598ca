"""The backends are plug-ins: using one of our own models imports none of them."""

from tests.support import run

PROGRAM = """
import sys
from nmt import Translator

Translator.load("models/transformer").translate(["the dog"])
unwanted = ("nmt.backends", "transformers", "ctranslate2", "openai")
imported = [module for module in sys.modules if module.startswith(unwanted)]
assert not imported, imported
"""


def test_one_of_our_own_models_translates_without_any_backend(trained):
    run("python", "-c", PROGRAM, cwd=trained)
