"""The stage `decode` translates only what has changed, and neither cores nor batches change a translation."""

import shutil
from pathlib import Path

import pytest

from nmt import Translator
from nmt.base import layout
from nmt.base.files import read_json, read_lines, write_json, write_lines
from nmt.base.plans import Plan, plan_file
from nmt.pipeline.outputs import decoded_with
from stages import decode, ensemble, testset
from tests.support import contents, run, set_params

pytestmark = pytest.mark.filterwarnings("ignore:.*was cut off")

TEST, VAL = 9, 7  # lines; the number shows which set was searched


@pytest.fixture(scope="module")
def decoded(barely_trained, tmp_path_factory):
    """One model that has translated two short sets."""
    folder = shutil.copytree(barely_trained, tmp_path_factory.mktemp("decoded") / "experiment")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        set_params({"models": {"attention": {"arch": "rnn"}}, "ensembles": {}, "decode.max_length": 4})
        for split, count in (("test", TEST), ("val", VAL)):
            for path in layout.CLEAN.glob(f"{split}.*"):
                write_lines(path, list(read_lines(path))[:count])
        plan_file(layout.MODELS / "attention").unlink()  # it was validated on the longer set
        decode.main()
    return folder


@pytest.fixture
def searched(decoded, tmp_path, monkeypatch):
    """Works in a copy without the store, as after a `dvc pull`. A call decodes, and returns the sizes of the jobs."""
    monkeypatch.chdir(shutil.copytree(decoded, tmp_path / "clone", ignore=shutil.ignore_patterns(".resume")))
    search, sizes = Translator.search_quietly, []

    def counting(translator, lines, **options):
        sizes.append(len(lines))
        return search(translator, lines, **options)

    def decode_with(changes):
        set_params(changes)
        sizes.clear()
        decode.main()
        return sorted(sizes)

    monkeypatch.setattr(Translator, "search_quietly", counting)
    return decode_with


def add_copy(name):
    """Adds a model with the weights of `attention`."""
    shutil.copytree(layout.MODELS / "attention", layout.MODELS / name)
    set_params({f"models.{name}": {"arch": "rnn"}})


def test_going_back_to_a_setting_costs_nothing(searched):
    before = contents(layout.TRANSLATIONS)
    assert searched({"train.clip": 2.0}) == []
    assert searched({"beam": 2}) == [VAL, TEST]
    assert contents(layout.TRANSLATIONS) != before
    assert searched({"beam": 5}) == []
    assert contents(layout.TRANSLATIONS) == before


def test_a_setting_of_one_system_translates_that_system_alone(searched):
    add_copy("same")
    assert searched({}) == []
    assert searched({"decode.per_system.same.beam": 2}) == [VAL, TEST]
    assert [decoded_with(name, "test").beam for name in ("attention", "same")] == [5, 2]


def test_a_new_set_is_translated_alone_and_a_removed_one_leaves_nothing(searched):
    write_lines(Path("translations/attention/notes.txt"), ["the user's own"])
    before = contents(layout.TRANSLATIONS), contents(layout.DECODE_LOGS)
    write_lines(Path("data/more/test.tsv"), ["en\tde", "a cat\teine Katze", "a dog\tein Hund"])
    set_params({"tests.more.path": "data/more"})
    testset.main("more")
    assert searched({}) == [2]
    assert searched({"tests": {}}) == []
    assert (contents(layout.TRANSLATIONS), contents(layout.DECODE_LOGS)) == before


def test_a_new_seed_is_translated_alone_and_a_removed_one_leaves_nothing(searched):
    second = shutil.copytree(layout.MODELS / "attention", "second")
    config = Path(second, "config.json")
    write_json(config, read_json(config) | {"origin": "another seed"})
    shutil.move(second, "models/attention/seed-2")
    assert searched({}) == [VAL, TEST]
    assert len(list(read_lines(layout.translation("attention/seed-2", "test")))) == TEST
    shutil.rmtree("models/attention/seed-2")
    assert searched({}) == []
    assert not Path("translations/attention/seed-2").exists()


def test_a_renamed_system_keeps_its_translations(searched):
    before = layout.translation("attention", "test").read_bytes()
    add_copy("renamed")
    assert searched({"models": {"renamed": {"arch": "rnn"}}}) == []
    assert [path.name for path in layout.TRANSLATIONS.iterdir()] == ["renamed"]
    assert layout.translation("renamed", "test").read_bytes() == before


def test_an_edited_translation_is_made_again(searched):
    before = contents(layout.TRANSLATIONS)
    write_lines(layout.translation("attention", "test"), read_lines(layout.CLEAN / "test.de"))
    assert searched({}) == [TEST]
    assert contents(layout.TRANSLATIONS) == before


def test_a_translation_with_a_damaged_plan_is_made_again(searched):
    before = contents(layout.TRANSLATIONS)
    write_lines(plan_file(layout.translation("attention", "test")), ["{"])
    assert searched({}) == [TEST]
    assert contents(layout.TRANSLATIONS) == before


def test_the_plans_follow_a_model_that_moves_to_the_students(searched):
    shutil.copytree(layout.MODELS / "attention", layout.STUDENTS / "attention")
    assert searched({"models": {}, "students": {"attention": {"arch": "rnn"}}}) == []
    for output in (layout.translation("attention", "test"), layout.reference_scores("attention", "test")):
        assert {Path(name).parts[0] for name in Plan.beside(output).reads} == {"students", "data"}


@pytest.mark.filterwarnings("ignore:.*found in sys.modules:RuntimeWarning")
def test_work_that_was_done_by_hand_is_not_repeated(searched, nmt):
    assert nmt("decode", "attention", "--beam", 3).code == 0
    assert decoded_with("attention", "test").beam == 3
    assert searched({"beam": 3}) == []


def test_an_outside_system_is_taken_in_and_removed_with_its_entry(searched):
    before = contents(layout.TRANSLATIONS)
    write_lines(Path("vendor/test.txt"), ["Hallo"] * TEST)
    searched({"outside.vendor.path": "vendor"})
    assert list(read_lines(layout.translation("vendor", "test"))) == ["Hallo"] * TEST
    searched({"outside": {}})
    assert contents(layout.TRANSLATIONS) == before


def test_an_ensemble_is_built_again_only_if_its_plan_has_changed(searched, capsys):
    set_params({"ensembles.pair": {"method": "linear", "members": ["attention", "attention"]}})
    for changes, is_built in (({}, True), ({"beam": 2}, False), ({"ensembles.pair.method": "log-linear"}, True)):
        set_params(changes)
        ensemble.main(decode=False)
        assert ("pair: combined" in capsys.readouterr().err) == is_built


def test_two_cores_and_an_override_give_the_bytes_of_one_core(searched):
    """With batches of one line, the test set has two parts."""
    changes = {"decode.batch_size": 1, "decode.search": "sample"}
    overrides = [f"-S{key}={value}" for key, value in changes.items()]
    run("python", "-m", "stages.decode", *overrides, env={"OMP_NUM_THREADS": "2"})
    side_by_side = contents(layout.TRANSLATIONS)
    for folder in (layout.TRANSLATIONS, layout.RESUME):
        shutil.rmtree(folder)
    assert searched(changes) == [1, VAL, 8]
    assert contents(layout.TRANSLATIONS) == side_by_side


def test_the_batch_size_changes_no_translation(finished):
    before = list(read_lines(layout.translation("transformer", "test")))
    set_params({"decode.batch_size": 3})
    decode.main("transformer")
    assert decoded_with("transformer", "test").settings.batch_size == 3
    assert list(read_lines(layout.translation("transformer", "test"))) == before
