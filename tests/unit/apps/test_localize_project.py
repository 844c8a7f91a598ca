import subprocess

import polib
import pytest

from tests.catalogues import Folder, entries, po, unit
from tests.corpora import xliff
from tests.scripted import scripted

EMPTY, SOURCE = entries(("Open", "")), {"a": "Open", "b": "Drain the hose"}
FILLED = {
    "app/locale/de/LC_MESSAGES/app.po": po(entries(("Open", ""), ("Drain the hose", "Schlauch leeren"))),
    "po/german-team.po": po(EMPTY, "de_AT"),
    "web/locales/de/common.json": {},
    "web/de.json": {"a": ""},
    "ng/messages.de.xlf": xliff(""),
    "ext/_locales/de/messages.json": {},
    "lib/app_de.arb": {"@@locale": "de"},
    "lang/de.json": {"Open": ""},
}
UNTOUCHED = {
    "app/locale/fr/LC_MESSAGES/app.po": po(entries(("Open", "Ouvrir"), ("Shut", "")), "fr"),
    "po/app.pot": EMPTY,
    "web/locales/en/common.json": SOURCE,
    "web/locales/en/help.json": SOURCE,
    "web/locales/fr/common.json": {},
    "web/en.json": SOURCE,
    "ng/messages.xlf": xliff(unit("a", "Open")).replace(' target-language="de"', ""),
    "ext/_locales/en/messages.json": {"a": {"message": "Open"}},
    "lib/app_en.arb": {"@@locale": "en", "a": "Open"},
    "node_modules/x/locale/de.po": po(EMPTY),
    "env/pyvenv.cfg": "",
    "env/lib/de.po": po(EMPTY),
    "package.json": "{ not JSON",
    "tsconfig.json": {"extends": "Base"},
    "tsconfig.de.json": {},
    "countries/en.json": {"people": 57, "code": "gb", "city": "London"},
    "countries/de.json": {"people": 84},
}


@pytest.fixture
def project(nmt, tmp_path, monkeypatch):
    folder = Folder(tmp_path).write(FILLED | UNTOUCHED)
    folder.loaded = []
    monkeypatch.setattr(
        "nmt.cli.options.load_each_target", lambda *_: folder.loaded.append(scripted()) or folder.loaded[-1:]
    )
    folder.run = lambda *more: nmt("localize", "model", "--project", tmp_path, *more)
    return folder


def test_every_catalogue_in_the_models_language_is_filled_once(project):
    before = project.contents()
    assert ("would be filled" in project.run("--dry-run").out, project.contents()) == (True, before)
    result, after = project.run(), project.contents()
    changed = {name for name in after if after[name] != before.get(name) and not name.endswith(".nmt")}
    assert (result.code, changed) == (0, {*FILLED, "web/locales/de/help.json"})
    assert all("«Open»" in project.text(name) for name in changed)
    assert project.json("web/de.json")["b"] == "Schlauch leeren"
    assert (len(project.loaded), set(project.loaded[-1].engine.seen), result.out.count("Review these")) == (
        2,
        {"Open"},
        1,
    )
    assert (project.run().code, project.contents()) == (0, after)


def test_a_bad_file_is_named_and_the_rest_are_filled(project):
    project.write({"a/de.po": po('msgid "a'), "b/de.po": po(EMPTY), "c/de.po": po(entries(("Done", "Fertig")))})
    for name in ("b/de.po", "c/de.po"):
        (project.root / name).chmod(0o444)
    result = project.run()
    assert (result.code, [f"{name}/de.po" in result.err for name in "abc"]) == (1, [True, True, False])
    assert polib.pofile(project.text("po/german-team.po"))[0].msgstr == "«Open»"


def test_a_project_without_the_language(nmt, tmp_path, monkeypatch):
    monkeypatch.setattr("nmt.cli.options.load_each_target", lambda *_: [scripted()])
    Folder(tmp_path).write({"fr.po": po(EMPTY, "fr")})
    assert "holds no catalogue in de" in nmt("localize", "model", "--project", tmp_path).err
    assert "either" in nmt("localize", "model", "--project", tmp_path, "-i", "a.po").err


def test_a_catalogue_goes_to_the_nearest_of_a_models_targets(nmt, tmp_path, monkeypatch):
    targets = [scripted(lambda text, tag=tag: f"{text} {tag}", target=tag) for tag in ("pt", "pt-BR")]
    monkeypatch.setattr("nmt.cli.options.load_each_target", lambda *_: targets)
    folder = Folder(tmp_path).write({f"{tag}.po": po(EMPTY, tag) for tag in ("pt", "pt_BR")})
    assert nmt("localize", "model", "--project", tmp_path).code == 0
    assert [polib.pofile(folder.text(f"{tag}.po"))[0].msgstr for tag in ("pt", "pt_BR")] == ["Open pt", "Open pt-BR"]


def test_a_reverse_model_leaves_the_projects_source_alone(nmt, tmp_path, monkeypatch):
    german = xliff(unit("a", "Open", "<target>Auf</target>") + unit("b", "Gone", "<target>Weg</target>"))
    folder = Folder(tmp_path).write({"m.en.xlf": xliff(unit("a", "Open"), target="en"), "m.de.xlf": german})
    folder.write({"i18n/en.json": SOURCE, "i18n/de.json": {"old": "Alt"}}).fill("i18n/en.json", "i18n/de.json")
    before = folder.contents()
    monkeypatch.setattr("nmt.cli.options.load_each_target", lambda *_: [scripted(source="de", target="en")])
    with pytest.warns(match="its source is in en already"):
        assert "catalogue in en" in nmt("localize", "model", "--project", tmp_path).err
    assert folder.contents() == before


@pytest.fixture
def fill(nmt, monkeypatch):
    """Returns a function that fills a project, and gives the names of the files that changed below a folder."""
    monkeypatch.setattr("nmt.cli.options.load_each_target", lambda *_: [scripted()])

    def changed(root, below):
        before = Folder(below).contents()
        assert nmt("localize", "model", "--project", root).code == 0
        return {name for name, content in Folder(below).contents().items() if content != before.get(name)}

    return changed


def git(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True, check=True).stdout


def test_no_link_leads_a_write_out_of_the_project(fill, tmp_path):
    files = {"other/de.po": po(EMPTY), "other/de/a.json": {}, "other/marks": "", "app/shared/x.txt": po(EMPTY)}
    files |= {f"app/{name}/locales/en/a.json": SOURCE for name in ("folder", "dangling", "marks")}
    Folder(tmp_path).write(files | {"app/dangling/locales/de/keep": "", "app/marks/locales/de/a.json": {}})
    links = {
        "de.po": "other/de.po",
        "folder/locales/de": "other/de",
        "dangling/locales/de/a.json": "other/new.json",
        "marks/locales/de/.a.json.nmt": "other/marks",
        "shared/de.po": "app/shared/x.txt",
    }
    (tmp_path / "other/de/a.json").unlink()
    for name, target in links.items():
        (tmp_path / "app" / name).symlink_to(tmp_path / target)
    (tmp_path / "alias").symlink_to(tmp_path / "app")
    with pytest.warns(match="lead out of the project") as warned:
        changed = fill(tmp_path / "alias", tmp_path)
    assert (changed, len(warned)) == ({"app/shared/x.txt", "app/shared/de.po"}, 4)


def test_what_git_ignores_is_passed_over_and_none_of_its_programs_run(fill, tmp_path):
    places = ["src", "target", "src/out", "gen/keep", "gen/drop", "forced", "private", "deep/tmp", "tmp", "scratch"]
    names = [f"app/{place}/de.po" for place in places]
    Folder(tmp_path).write(dict.fromkeys(names, po(EMPTY)) | {".gitignore": "target/\nout\nforced/\n"})
    Folder(tmp_path).write({"app/.gitignore": "gen/*\n!gen/keep\n/tmp\n"})
    git(tmp_path, "init")
    git(tmp_path, "add", "--force", "app/forced")
    (tmp_path / ".git/info").mkdir(exist_ok=True)
    (tmp_path / ".git/info/exclude").write_text("private\n")
    (tmp_path / "mine").write_text("scratch\n")
    git(tmp_path, "config", "core.excludesFile", tmp_path / "mine")
    ignored = set(git(tmp_path, "check-ignore", *names).split())
    git(tmp_path, "config", "core.fsmonitor", f"touch {tmp_path}/ran")
    git(tmp_path, "config", "core.repositoryformatversion", "1")
    git(tmp_path, "config", "extensions.partialClone", "origin")  # which dulwich's own Repo refuses
    assert fill(tmp_path / "app", tmp_path) == set(names) - ignored
    assert len(ignored) == 6
    assert fill(tmp_path / "app/target", tmp_path) == {"app/target/de.po"}  # as the user named it


def test_a_repository_inside_the_project_has_its_own_rules(fill, tmp_path):
    names = ["lib/po/de.po", "lib/out/de.po", "lib/gen/de.po", "deps/x/po/de.po", "gen/de.po"]
    rules = {".gitignore": "deps\ngen\n", "lib/.gitignore": "out\n"}
    Folder(tmp_path).write(dict.fromkeys(names, po(EMPTY)) | rules)
    for repository in ("lib", "deps/x"):
        git(tmp_path / repository, "init")
    assert fill(tmp_path, tmp_path) == {"lib/po/de.po", "lib/gen/de.po"}
