"""Making a new experiment folder."""

from pathlib import Path

from nmt.base import layout
from nmt.base.files import remove, write_bytes, write_json
from nmt.base.params import PARAMS, load_all
from nmt.base.settings import validate
from nmt.base.text import Languages
from nmt.console.errors import NmtError
from nmt.data.corpus.settings import CorpusSettings
from nmt.pipeline.folders import template
from nmt.pipeline.folders.own_corpus import copy_corpus, plan_copies
from nmt.pipeline.folders.repository import create_repository
from nmt.pipeline.folders.trust import approve


def create_experiment(folder: Path, recipe: str, corpus: list[Path], source: str | None, target: str | None) -> None:
    """Makes a trusted git repository with the code, a recipe's settings and any corpus of the user's.

    If a step fails, nothing is left behind, as half a folder would block the next try.
    """
    if recipe not in template.RECIPE_NAMES:
        raise NmtError(f"There is no recipe {recipe!r}. The recipes are: {', '.join(template.RECIPE_NAMES)}.")
    existed = folder.exists()
    if existed and (folder.is_file() or any(folder.iterdir())):
        raise NmtError(f"{folder} already exists and is not empty.")
    corpus_keys = {key: language for key, language in (("source", source), ("target", target)) if language is not None}
    if corpus:
        if not (source and target):
            raise NmtError("Give the corpus's languages too, such as `--source en --target de`.")
        corpus_keys["name"] = "own"
        copies = plan_copies(corpus, Languages(source, target))  # first, as the new folder may lie among the files

    outermost_new_folder = next((place for place in (*reversed(folder.parents), folder) if not place.exists()), folder)
    try:
        _write_template(folder, recipe)
        if corpus_keys:
            template.change_params(folder / PARAMS, {"corpus": corpus_keys})
        settings = validate(CorpusSettings, load_all(folder / PARAMS)["corpus"], "corpus")
        if corpus:  # the `check` stage writes this too, but DVC reads it before the first stage runs
            write_json(folder / layout.OWN_FILES, {"own_files": ["files"]})
        create_repository(folder, ignored_too=True)  # a recipe's own text lies in folders that git ignores
        if corpus:  # after the first commit, which must hold none of the user's text
            copy_corpus(copies, folder / template.OWN_CORPUS, settings)
        approve(folder)
    except BaseException:
        for path in list(folder.iterdir()) if existed else [outermost_new_folder]:
            remove(path)
        raise


def _write_template(folder: Path, recipe: str) -> None:
    """Writes the code, the recipe's files and the manifest."""
    code = template.code_files()
    for name, content in (code | template.recipe_files("default") | template.recipe_files(recipe)).items():
        write_bytes(folder / name, content)
    (folder / template.OWN_CORPUS).mkdir()
    if recipe != "default":
        template.apply_recipe(folder / PARAMS, template.RECIPES / f"{recipe}.yaml")
    template.write_manifest(folder, code)
