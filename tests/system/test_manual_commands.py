"""The commands of the README and the tutorial, as written, on a small part of the smoke recipe."""

import re
import shutil

import polib
import pytest

from nmt.base.files import read_json
from tests.support import ROOT, run

DOCS = ROOT / "docs"
COPIED = [ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]  # into each experiment folder
PAGES = [ROOT / "README.md", ROOT / "bench/README.md", *COPIED]
# In place of the default recipe, whose corpus is a download.
SHRINK = """
nmt() {
  command nmt "$@" || return
  if [ "$1" = init ]; then python -c 'from tests.support import shrink; import sys; shrink(sys.argv[1])' "$2"; fi
}
"""


def commands(page):
    """Those that install are left out: the tests run in what they make."""
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    return "".join(block for block in blocks if not re.search(r"^make |pip install", block, re.MULTILINE))


def links(page):
    """Each as the file that it leads to, and the anchor there."""
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose)
    return [((page.parent / target).resolve() if target else page, anchor) for target, anchor in found]


def name(page):
    return page.relative_to(ROOT).as_posix()


def shell(script, folder):
    # The shrunken models know no English, so their output may be cut off. They must still write some.
    script = re.sub(r"\| (nmt translate .*)", r"| { \1 || true; } | grep .", script)
    return run("bash", "-euo", "pipefail", "-c", script, cwd=folder, env={"PYTHONPATH": str(ROOT)})


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    (clone := tmp_path_factory.mktemp("manual") / "clone").mkdir()
    return clone.with_name("first-steps"), shell(SHRINK + commands(DOCS / "tutorial.md"), clone)


def test_the_tutorial_ends_in_a_filled_catalogue(tutorial):
    folder, result = tutorial
    assert "{host}" in result.stdout
    assert re.search(r"^wide ", result.stdout, re.MULTILINE)
    trained = re.findall(r"Running stage '(train.*)'", result.stdout)
    assert sorted(trained) == ["train-student@tuned", "train@attention", "train@mine", "train@transformer"]
    assert {"checkout_bleu", "shop-test_bleu"} <= read_json(folder / "reports/metrics.json")["tuned"].keys()
    reviewed, *filled = polib.pofile(folder / "de.po")
    assert (reviewed.msgstr, reviewed.fuzzy) == ("Kasse", False)
    assert [entry.fuzzy for entry in filled] == [True] * 4
    assert "%(number)s" in filled[0].msgstr
    assert "Gutschein" in filled[1].msgstr


def test_the_tutorial_trains_a_copy_of_the_primer_and_has_its_mistake_named(tutorial):
    folder, result = tutorial
    assert read_json(folder / "models/mine/config.json")["architecture"]["arch"] == "conv"
    assert "bleu" in read_json(folder / "reports/metrics.json")["mine"]
    assert re.search(r"^Error: .*conv.*padding", result.stderr, re.MULTILINE | re.IGNORECASE)


def test_the_readme_works_after_a_first_run(tutorial, tmp_path):
    folder = shutil.copytree(tutorial[0], tmp_path / "clone", symlinks=True)
    run("nmt", "trust", folder)  # in a clone, the folder's code is the installed one
    run("git", "checkout", "--force", cwd=folder)
    run("git", "clean", "-df", cwd=folder)
    run("dvc", "checkout", "--force", cwd=folder)
    result = shell(commands(ROOT / "README.md"), folder)
    assert "Running stage 'train" not in result.stdout
    assert re.search(r"^beam +5 +10$", result.stdout, re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_every_link_leads_somewhere(page):
    for path, anchor in links(page):
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], anchor


def test_no_link_of_the_copied_manual_leads_out_of_it():
    assert not [(name(page), path) for page in COPIED for path, _ in links(page) if not path.is_relative_to(DOCS)]


def test_the_index_lists_every_page():
    assert {path for path, _ in links(DOCS / "README.md")} == set(DOCS.rglob("*.md")) - {DOCS / "README.md"}


def test_the_files_of_the_reading_path_exist():
    files = re.findall(r"^\| \d+ \| `(.*?)` \|", (DOCS / "architecture.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert "nmt/search/beam.py" in files
    assert not [file for file in files if not (ROOT / file).is_file()]
