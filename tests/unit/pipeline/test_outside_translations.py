"""Outside translations of a set whose rows change after `nmt upgrade` noted their sources."""

from pathlib import Path

import pytest
import sacrebleu

from nmt import NmtError
from nmt.base import layout
from nmt.base.files import read_json, read_lines, write_lines
from nmt.base.text import ParallelText
from nmt.pipeline.outside import NOTE, note_sources
from nmt.pipeline.own_files import plan_files
from stages import outside, report
from tests.made_up import MadeUp, pairs
from tests.support import set_params

FILE = Path("outside/vendor/test.txt")


@pytest.fixture
def text(empty_experiment):
    """The corpus, whose test set an outside system has translated into capitals."""
    MadeUp()
    set_params({"outside.vendor.path": "outside/vendor"})
    text = ParallelText.open(layout.CLEAN)
    write_lines(FILE, map(str.upper, text.sources("test")))
    assert note_sources() == []
    return text


def taken_in():
    outside.main("vendor")
    return list(read_lines(layout.translation("vendor", "test")))


def test_rows_may_go_move_repeat_and_change_their_spaces(text):
    rows = list(text.rows("test"))
    kept = [*rows[:5:-1], rows[9]]
    text.write("test", [(source.replace(" ", "\u00a0", 1), target) for source, target in kept])
    assert taken_in() == [source.upper() for source, _ in kept]
    assert rows[0][0] not in NOTE.read_text()


def test_a_second_upgrade_and_a_mended_line_keep_the_note(text):
    text.write("test", list(text.rows("test"))[3:])
    write_lines(FILE, [*list(read_lines(FILE))[:-1], "mended"])
    assert note_sources() == []
    assert taken_in() == [*map(str.upper, text.sources("test")[:-1]), "mended"]


def test_a_new_file_for_the_present_set_is_taken_line_by_line(text):
    text.write("test", list(text.rows("test"))[::-1])
    assert taken_in() == list(map(str.upper, text.sources("test")))
    write_lines(FILE, map(str.title, text.sources("test")))
    assert taken_in() == list(map(str.title, text.sources("test")))
    write_lines(FILE, ["too few"])
    with pytest.raises(NmtError, match="has 1 lines"):
        taken_in()
    assert note_sources() == [FILE]


def test_a_reverse_system_and_its_seeds_are_matched_by_the_other_side(text):
    set_params({"outside.vendor.reverse": True})
    write_lines(FILE, map(str.upper, text.references("test")))
    write_lines(FILE.parent / "seed-2/test.txt", map(str.title, text.references("test")))
    note_sources()
    text.write("test", list(text.rows("test"))[:10:-1])
    assert taken_in() == list(map(str.upper, text.references("test")))
    second_seed = list(read_lines(layout.translation("vendor/seed-2", "test")))
    assert second_seed == list(map(str.title, text.references("test")))


@pytest.mark.parametrize(("gained", "scored"), [(2, True), (20, False)])
def test_a_few_new_rows_are_left_out_for_every_system_and_many_leave_the_file_unscored(
    empty_experiment, recwarn, gained, scored
):
    rows = pairs(60, "test")
    MadeUp(rows[gained:])
    write_lines(FILE, [target for _, target in rows[gained:]])
    note_sources()
    made = MadeUp(rows)
    made.system("model", 0.3)
    made.params["outside"] = {"vendor": {"path": "outside/vendor"}}
    made.save()
    outside.main("vendor")
    report.main()

    metrics, readme = read_json(Path("reports/metrics.json")), Path("reports/README.md").read_text()
    first = gained if scored else 0
    outputs = list(read_lines(layout.translation("model", "test")))[first:]
    expected = sacrebleu.corpus_bleu(outputs, [[target for _, target in rows[first:]]]).score
    assert metrics["model"]["bleu"] == pytest.approx(expected, abs=0.006)
    assert metrics.get("vendor", {}).get("bleu") == (100 if scored else None)
    assert ("left out for every system: 2 of 60" if scored else "vendor is not scored on test") in readme


def test_dvc_sees_a_change_of_the_note(text):
    set_params({"pretrained_path": "pretrained"})
    note_sources()
    plan_files()
    assert NOTE.name in read_json(layout.OWN_PLANS / "files.json")["reads"]
