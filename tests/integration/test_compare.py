"""`nmt compare`, on made-up runs in a real git and DVC repository."""

import csv
import re
import shutil
import unicodedata
from contextlib import chdir
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from sacrebleu import corpus_bleu, corpus_chrf

from nmt.base import layout
from nmt.base.files import read_json, read_lines, write_json, write_lines
from nmt.base.text import ParallelText
from nmt.pipeline.models import read_model
from nmt.report.compare.plot import sweep_figure
from nmt.report.compare.revisions import History
from nmt.report.compare.sweeps import sweep_systems
from nmt.report.loading import load_experiment
from nmt.report.results import Results
from tests.conftest import built_once
from tests.history import METRICS, RUN, commit, git, record, start
from tests.made_up import MadeUp, pairs, write_translation


def run(wrong, **params):
    made = MadeUp(**params)
    made.test_set("shop", pairs(30, "shop"))
    made.system("model", wrong, weights=[["the same in every run"]])
    made.system("seeded", [0.7, wrong + 0.4], weights=[["one"], ["another"]])
    made.system("backward", 0.02, reverse=True)
    made.system("vendor", 0.01, "outside", lacks=["shop"])
    record()
    return made


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    """A first commit with no report, HEAD with one, and two experiments. The workspace is the last of them."""

    def build(_):
        start()
        Path("params.yaml").write_text("beam: 4\n")
        git("add", "--all")
        git("commit", "--message", "Start")
        run(0.3)
        commit()
        for name, wrong, beam in (("narrow", 0.5, 1), ("wide", 0.1, 10)):
            run(wrong, beam=beam)
            commit(name)

    return built_once(tmp_path_factory, "swept", build)


@pytest.fixture
def here(swept, tmp_path):
    with chdir(shutil.copytree(swept, tmp_path / "a copy")):
        yield


@pytest.fixture
def empty(tmp_path):
    with chdir(tmp_path):
        start()
        yield


def row(output, title, system, metric="BLEU"):
    """Both scores, the difference and the other metrics, in the table of that title."""
    line = re.search(rf"^{title} {re.escape(metric)} (?:.+\n)+?({system}\b.*)", output, re.MULTILINE)[1]
    return re.split("  +", line)[1:]


def sweep(output, title):
    """Each row of the table of that title, by column."""
    head, _, *lines = output.split(f"{title}\n")[1].split("\n\n")[0].splitlines()
    return [dict(zip(re.split("  +", head), re.split("  +", line), strict=True)) for line in lines]


def unwrapped(output):
    return " ".join(output.split())


def translated(system="model", set_name="test"):
    return list(read_lines(layout.translation(system, set_name)))


def test_every_set_is_compared(here, nmt):
    result, scores = nmt("compare", "HEAD", "wide"), read_json(METRICS)
    assert re.search(r"^beam +5 +10$", result.out, re.MULTILINE)
    for title, key in (("Test", "bleu"), ("Validation", "val_bleu"), ("shop", "shop_bleu")):
        before, after, difference, chrfpp = row(result.out, title, "model")
        assert float(chrfpp.split(" → ")[1]) == scores["model"][key.replace("bleu", "chrfpp")]
        assert float(after) == scores["model"][key]
        assert float(difference.split(",")[0]) == pytest.approx(float(after) - float(before), abs=0.02)
        assert "better (p < 0.001)" in difference
        assert float(row(result.out, title, "seeded")[1]) == scores["seeded"][key]
        assert row(result.out, title, "backward")[2] == "+0.00, within noise (p = 1.000)"
    assert "seeded (mean of 2 seeds)" in result.out and "backward (de → en)" in result.out
    assert "data changed" not in result.out and "not tested" not in result.out


def test_one_set_can_be_chosen(here, nmt):
    assert re.findall(r"^(\w+) BLEU", nmt("compare", "HEAD", "--set", "shop").out, re.MULTILINE) == ["shop"]
    assert "There is: test, shop, val" in nmt("compare", "HEAD", "--set", "shoe").err


def test_changed_data_is_told_and_a_changed_set_is_not_compared(here, nmt):
    ParallelText.open(layout.CLEAN).write("train", pairs(5, "other"))
    ParallelText.open(layout.TEST_SETS / "shop").write("test", pairs(30, "other"))
    record()
    result = nmt("compare", "HEAD")
    assert result.code == 0
    assert "The data changed between HEAD and workspace: the corpus." in result.out
    assert "The data of the set shop changed" in result.out and "shop BLEU" not in result.out
    assert nmt("compare", "HEAD", "--set", "shop").code == 1
    ParallelText.open(layout.CLEAN).write("test", pairs(60, "other"))
    record()
    result = nmt("compare", "HEAD")
    assert (result.code, "different test sets" in result.err, "Validation BLEU" in result.out) == (1, True, True)


def test_translations_newer_than_the_report_are_not_passed_off_as_its(here, nmt):
    write_lines(layout.translation("model", "test"), ["nichts"] * 60)
    output = nmt("compare", "HEAD").out
    assert row(output, "Test", "model")[2].endswith("not tested")
    assert "The report of workspace is out of date" in output


def test_a_report_from_before_a_system_was_removed_is_stale_and_not_missing(here, nmt):
    assert "other settings" not in unwrapped(nmt("compare", "HEAD").out)
    params = YAML().load(Path("params.yaml"))
    del params["models"]["seeded"]
    YAML().dump(params, Path("params.yaml"))
    shutil.rmtree(layout.TRANSLATIONS / "seeded")
    output = unwrapped(nmt("compare", "HEAD").out)
    assert "The report of workspace is out of date" in output and "dvc pull" not in output
    assert "other settings than its params.yaml has: models.seeded." in output


def test_it_says_when_other_code_made_a_report(here, nmt):
    assert "The code differs" not in nmt("compare", "HEAD").out
    run = read_json(RUN)
    write_json(RUN, run | {"code": run["code"] | {"checksum": "0" * 64}})
    for arguments in (["HEAD"], ["HEAD", "workspace", "--system", "model"]):
        assert "The code differs" in nmt("compare", *arguments).out


def test_a_fresh_clone_compares_what_the_reports_recorded(swept, tmp_path, nmt):
    git("clone", swept, tmp_path / "clone")
    with chdir(tmp_path / "clone"):
        result = nmt("compare", "HEAD")
        assert (result.code, row(result.out, "Test", "model")[2]) == (0, "+0.00, not tested")
        run(0.1, beam=10)
        output = nmt("compare", "HEAD").out
        before, after, difference, _ = row(output, "Test", "model")
        assert difference == f"{float(after) - float(before):+.2f}, not tested" != "+0.00, not tested"
        assert "translations of HEAD are not on this machine" in output
        output = nmt("compare", "--system", "model", "--plot", "beam.png").out
        assert [(each["beam"], "±" in each["BLEU"]) for each in sweep(output, "model on val")] == [
            ("5", False),
            ("10", True),
        ]


def test_a_revision_with_no_report_shows_its_parameters_and_what_to_do(here, nmt):
    result = nmt("compare", "HEAD~1")
    assert result.code == 0
    assert re.search(r"^beam +4 +10$", result.out, re.MULTILINE)
    assert re.search(rf"^model +- +{read_json(METRICS)['model']['bleu']:.2f}", result.out, re.MULTILINE)
    assert "HEAD~1 has no report" in result.out and "git commit" in result.out.replace("\n", " ")
    shutil.rmtree("reports")
    assert "`dvc repro` makes one" in nmt("compare", "HEAD~1").err


def test_mistakes_are_named(here, nmt, tmp_path):
    assert "params.yaml is a file, not a revision" in nmt("compare", "HEAD", "params.yaml").err
    for name in ("nothing", "HEAD~9", "a b:c^{"):
        assert "no git revision or DVC experiment" in nmt("compare", name).err
    RUN.write_text("{")
    assert "Cannot read run.json in workspace" in nmt("compare", "HEAD").err
    with chdir(tmp_path):
        assert "Run this in an experiment folder" in nmt("compare").err


def test_a_revision_of_the_first_release_is_read(tmp_path, nmt):
    """It knew only test and val, gave each seed a folder, and had no no-break spaces."""
    rows = pairs(60, "test")
    with chdir(tmp_path):
        start()
        made = MadeUp(rows)
        made.system("model", [0.3, 0.5])
        record()
        old = {
            key: each
            for key, each in read_json(RUN).items()
            if key not in ("code", "sets", "data_checksums", "systems", "metrics", "chrfpp_signature")
        }
        old["test_checksum"] = read_json(RUN)["sets"]["test"]["checksum"]
        write_json(RUN, old)
        scores = {key: read_json(METRICS)["model"][key] for key in ("bleu", "chrf", "val_bleu", "bleu_sd")}
        scores["bleu_mean"] = scores["bleu"]
        for key, set_name in (("bleu", "test"), ("val_bleu", "val")):  # the first seed's
            references = [target for _, target in made.sets[set_name]]
            scores[key] = round(corpus_bleu(translated(set_name=set_name), [references]).score, 2)
        write_json(METRICS, {"model": scores})
        commit()

        made = MadeUp([(source, target.replace(" ", "\u00a0", 1)) for source, target in rows])
        made.system("model", 0.1)
        record()
        assert "\u00a0" in next(read_lines(layout.CLEAN / "test.de"))
        output = nmt("compare", "HEAD").out
        assert re.search(r"HEAD .* version 0\.1, .*workspace", output)
        for title, key in (("Test", "bleu_mean"), ("Validation", "val_bleu")):
            before, _, difference, _ = row(output, title, "model")
            assert (float(before), "ahead" in difference) == (scores[key], True)
        assert [each["Experiment"] for each in sweep(nmt("compare").out, "model on val")] == ["workspace", "HEAD"]


def test_a_report_of_the_second_release_is_scored_afresh(empty, nmt):
    """It scored every row as it was spelled, named no weights, and looked for no faults."""
    made = MadeUp()
    made.system("model", 0.3)
    made.system("vendor", 0.1, "outside")
    references, composed = [target for _, target in made.sets["test"]], translated()
    outputs = {"model": [unicodedata.normalize("NFD", line) for line in composed], "vendor": translated("vendor")[::-1]}
    for name, lines in outputs.items():
        write_lines(layout.translation(name, "test"), lines)
    record()
    old = {key: each for key, each in read_json(RUN).items() if key not in ("metrics", "chrfpp_signature")}
    for each in old["systems"].values():
        del each["faults"], each["weights"]
    write_json(RUN, old)
    scores = {name: {"bleu": round(corpus_bleu(lines, [references]).score, 2)} for name, lines in outputs.items()}
    write_json(METRICS, scores)
    commit()
    made.system("model", 0.1, weights=[["model 1 0.3"]])
    made.system("vendor", 0.1, "outside")
    record()
    output = nmt("compare", "HEAD", "--set", "test").out
    before, _, difference, _ = row(output, "Test", "model")
    assert before == f"{corpus_bleu(composed, [references]).score:.2f}" != f"{scores['model']['bleu']:.2f}"
    assert ", ahead (p" in difference and "accents composed, so the figures differ" in unwrapped(output)
    assert row(output, "Test", "vendor")[2].endswith("no verdict")


def test_the_luck_of_training_is_counted(empty, nmt):
    before = {
        "searched": 0.5,
        "retrained": 0.5,
        "real": [0.5, 0.51, 0.52],
        "lucky": [0.2, 0.4, 0.5],
        "half": [0.5, 0.6],
    }
    after = {"searched": 0.2, "retrained": 0.7, "real": [0.2, 0.21, 0.22], "lucky": [0.1, 0.2, 0.4], "half": 0.1}
    for shares in (before, after):
        made = MadeUp()
        for name, wrong in (shares | {"same": 0.3}).items():
            made.system(name, wrong, **{"weights": [["kept"]]} if name == "searched" else {})
        record()
        if shares is before:
            commit()
    output = nmt("compare", "HEAD", "--set", "test").out
    verdicts = {name: re.search(r", (.*) \(p", row(output, "Test", name)[2])[1] for name in before}
    assert list(verdicts.values()) == ["better", "behind", "better", "within noise", "ahead"]
    gap, blind = re.fullmatch(r"\+(\S+), .*only a gap above (\S+) .*", row(output, "Test", "lucky")[2]).groups()
    assert 10 < float(gap) < float(blind)
    assert "corrected for the 5 comparisons" in output and "half (mean of 2 and 1 seeds)" in output
    commands = dict(re.findall(r"settings of (\w+): dvc exp run (.*)", output))
    expected = '-S "++models.retrained.seeds=[1,2,3]" -S "++models.half.seeds=[1,2,3]"'
    assert commands == {"HEAD": expected, "workspace": expected}


def test_more_comparisons_ask_for_more_evidence(empty, nmt):
    def p_among(changed):
        made = MadeUp()
        for number in range(3):
            made.system(f"model{number}", 0.3 if number >= changed else 0.295 if number == 0 else 0.1)
        record()
        return float(re.search(r"p = (.*)\)", row(nmt("compare", "HEAD", "--set", "test").out, "Test", "model0")[2])[1])

    made = MadeUp()
    for number in range(3):
        made.system(f"model{number}", 0.3)
    record()
    commit()
    alone = p_among(1)
    assert 0.01 < alone < 0.33 and p_among(3) == pytest.approx(3 * alone, abs=0.003)


def test_both_sides_are_scored_on_the_rows_that_neither_leaves_out(empty, nmt):
    rows, outputs = pairs(30, "shop"), []
    for wrong, seen in ((0.3, rows[:5]), (0.1, rows[3:10])):
        made = MadeUp(beam=len(seen))
        made.test_set("shop", rows)
        ParallelText.open(layout.CLEAN).write("train", made.train + seen)
        made.system("model", wrong)
        outputs.append(translated(set_name="shop"))
        record()
        if len(outputs) == 1:
            commit()
    expected = [f"{corpus_bleu(each[10:], [[target for _, target in rows[10:]]]).score:.2f}" for each in outputs]
    output = nmt("compare", "HEAD", "--set", "shop").out
    assert row(output, "shop", "model")[:2] == expected
    assert re.search("20 sentences .* report of HEAD, w", unwrapped(output))
    swept = sweep(nmt("compare", "--system", "model", "--set", "shop").out, "model on shop")
    assert [each["BLEU"].split()[0] for each in swept] == expected

    shutil.rmtree(".dvc/cache")
    assert row(nmt("compare", "HEAD", "--set", "shop").out, "shop", "model")[2] == "not the same sentences"
    result = nmt("compare", "--system", "model", "--set", "shop", "--format", "csv")
    found = [(each["set_version"], each["sentences"]) for each in csv.DictReader(result.out.splitlines())]
    assert found == [("1", "25"), ("2", "20")] and "other sentences" in unwrapped(result.err)

    ParallelText.open(layout.CLEAN).write("train", rows)
    record()
    assert "shop has no scores in workspace" in nmt("compare", "HEAD").out


def measured_by_errors(wrong, errors, **params):
    """A further metric, by which lower is better, gives each sentence about `errors`."""
    made = MadeUp(metrics={"errors": {"command": ["count", "{output}"], "lower_is_better": True}}, **params)
    made.system("model", wrong, weights=[["kept"]])
    made.measure("errors", lambda system, seed, row: errors * (1 + row % 2))
    record()


def test_any_metric_can_rank_and_disagreement_names_no_winner(empty, nmt):
    measured_by_errors(0.4, 2)
    commit()
    measured_by_errors(0.1, 1, report={"metric": "errors"})
    found = row(nmt("compare", "HEAD").out, "Test", "model", "errors")
    assert found[:3] == ["3.0000", "1.5000", "-1.5000, better (p < 0.001)"]
    assert [each["Experiment"] for each in sweep(nmt("compare").out, "model on val")] == ["workspace", "HEAD"]
    chrf = corpus_chrf(translated(), [[target for _, target in pairs(60, "test")]]).score
    assert row(nmt("compare", "HEAD", "--metric", "chrf").out, "Test", "model", "chrF")[1] == f"{chrf:.2f}"
    assert "There is: bleu, chrf, chrfpp, errors." in nmt("compare", "HEAD", "--metric", "ter").err

    measured_by_errors(0.1, 4)
    assert row(nmt("compare", "HEAD").out, "Test", "model")[2].endswith("the metrics disagree (errors +3.0000)")
    changed = read_json(RUN)
    changed["params"]["metrics"]["errors"]["command"] = ["another", "{output}"]
    write_json(RUN, changed)
    assert "better" in row(nmt("compare", "HEAD").out, "Test", "model")[2]
    assert "metrics.errors differs" in nmt("compare", "--metric", "errors").err


def test_where_bleu_means_nothing_chrfpp_decides(empty, nmt):
    for wrong in (0.9, 0.75):
        MadeUp().system("model", wrong)
        record()
        if wrong == 0.9:
            commit()
    assert ", ahead" in row(nmt("compare", "HEAD").out, "Test", "model", "chrF++")[2]


def test_bleu_ranks_if_it_means_something_in_either_revision(empty, nmt):
    """As in a report that had both systems, or in `nmt verdict`."""
    MadeUp().system("model", 0.9)
    record()
    assert read_json(RUN)["sets"]["test"]["metric"] == "chrfpp"
    commit()
    MadeUp().system("model", 0.2)
    record()
    assert ", ahead" in row(nmt("compare", "HEAD").out, "Test", "model", "BLEU")[2]


def test_a_language_model_is_settled_by_calling_it_public_and_not_by_seeds(empty, nmt):
    for wrong in (0.5, 0.1):
        MadeUp().system("model", wrong, kind="language model")
        record()
        if wrong == 0.5:
            commit()
    output = nmt("compare", "HEAD", "--set", "test").out
    assert "give model `public: true`" in output and "dvc exp run" not in output


def test_faulty_outside_output_gets_no_verdict(here, nmt):
    lines = translated("vendor")
    write_lines(layout.translation("vendor", "test"), lines[1:] + lines[:1])
    record()
    output = nmt("compare", "HEAD", "--set", "test").out
    assert row(output, "Test", "vendor")[2].endswith(", no verdict")
    assert "On test in workspace, the output of vendor" in output


def test_experiments_are_ranked_by_a_system_that_they_change(here, nmt):
    output = nmt("compare").out
    rows = sweep(output, "model on val")
    assert [(each["Experiment"], each["beam"]) for each in rows] == [("wide", "10"), ("HEAD", "5"), ("narrow", "1")]
    side = next(each for each in Results(load_experiment()).rankings if each.slug == "val").side("model", "bleu")
    assert rows[0]["BLEU"] == f"{read_json(METRICS)['model']['val_bleu']:.2f} ± {side.interval:.2f}"
    assert "shows those of: seeded." in output
    shop = sweep(nmt("compare", "--set", "shop").out, "model on shop")
    assert shop[0]["BLEU"].startswith(f"{read_json(METRICS)['model']['shop_bleu']:.2f}")


def test_the_ranking_fits_100_columns_and_keeps_other_data_apart(here, nmt):
    run(0.2, clean={f"a_long_setting_{number}": "x" * 30 * number for number in range(6)})
    output = nmt("compare").out
    assert max(map(len, output.splitlines())) <= 100
    assert "clean.a_long_setting_1=" in output and "corpus.name" not in output
    ParallelText.open(layout.CLEAN).write("train", pairs(40, "other"))
    record()
    assert re.search(r"changed .* workspace: the corpus", nmt("compare").out)
    ParallelText.open(layout.CLEAN).write("val", pairs(40, "other"))
    record()
    output = nmt("compare").out
    assert "workspace" not in output.split("model on val, version 2")[0]
    assert re.search(r"version 2\n.+\n.+\nworkspace .*beam=5", output)
    assert "ranked apart" in unwrapped(output)


@pytest.fixture(scope="module")
def gridded(tmp_path_factory):
    """`small` is swept. It is far behind `big`, and the ensemble of both moves with it."""

    def make(wrong, **keys):
        made = MadeUp(train={"learning_rate": 0.01})
        made.system("big", 0.1)
        made.system("small", wrong)
        made.params["models"]["small"] |= keys
        made.save()
        path = layout.system_record("small")
        write_json(path, read_json(path) | {"settings": read_model("small").settings()})
        made.system("both", wrong / 10, "ensembles", members=["big", "small"], weights=[["big", str(wrong)]])
        made.system("vendor", 0.01, "outside", lacks=["val"])
        record()

    def build(_):
        start()
        make(0.5)
        commit()
        for name, wrong, rate, cell in (("a", 0.3, 0.1, "lstm"), ("=b_1", 0.6, 0.0001, "lstm"), ("c", 0.4, 0.1, "gru")):
            make(wrong, learning_rate=rate, cell=cell)
            commit(name)

    return built_once(tmp_path_factory, "gridded", build)


@pytest.fixture
def grid(gridded, tmp_path):
    with chdir(shutil.copytree(gridded, tmp_path / "a copy")):
        yield


def test_a_sweep_of_one_model_shows_that_model(grid, nmt):
    output = nmt("compare").out
    rows = sweep(output, "small on val")
    assert [each["Experiment"] for each in rows] == ["a", "c", "HEAD", "=b_1"]
    assert rows[1]["BLEU"].startswith(f"{read_json(METRICS)['small']['val_bleu']:.2f} ± ")
    assert output.count(" on val\n") == 1 and output.endswith("shows those of: both.\n")
    settling = nmt("compare", "HEAD", "a", "--set", "test").out
    assert ", ahead" in row(settling, "Test", "both")[2] and "small.seeds" in settling and "big.seeds" not in settling


def test_a_sweep_has_the_settings_that_bear_on_its_system(grid, nmt):
    def settings(system):
        rows = sweep(nmt("compare", "--system", system, "--set", "test").out, f"{system} on test")
        return [[value for key, value in each.items() if key not in ("Experiment", "BLEU", "chrF++")] for each in rows]

    expected = [["0.0001", "lstm"], ["0.01", "lstm"], ["0.1", "gru"], ["0.1", "lstm"]]  # HEAD names neither
    assert settings("small") == settings("both") == expected
    assert settings("big") == settings("vendor") == [[]] * 4
    chosen = sweep(nmt("compare", "a", "HEAD", "--system", "small").out, "small on val")
    assert [each["Experiment"] for each in chosen] == ["HEAD", "a"]
    assert "There is: big, small, both, vendor." in nmt("compare", "--system", "tiny").err
    assert re.search("vendor .* val.* --set .*: test", nmt("compare", "--system", "vendor").err)


def test_a_key_that_a_system_overrides_does_not_bear_on_it(empty, nmt):
    for beam in (2, 8):
        made = MadeUp(beam=beam, train={"epochs": beam}, decode={"per_system": {"fixed": {"beam": 3}}})
        for name in ("free", "fixed"):
            made.system(name, 0.2)
        made.params["models"]["fixed"]["epochs"] = 1
        made.save()
        path = layout.system_record("fixed")
        write_json(path, read_json(path) | {"settings": read_model("fixed").settings()})
        for set_name in made.sets:
            write_translation("fixed", set_name, list(read_lines(layout.translation("fixed", set_name))), "fixed")
        record()
        if beam == 2:
            commit()
    free, fixed = (sweep(nmt("compare", "--system", name).out, f"{name} on val") for name in ("free", "fixed"))
    assert (list(free[0])[3:], list(fixed[0])[3:]) == (["train.epochs", "beam"], [])


def test_a_sweep_as_csv_and_latex(grid, nmt):
    rows = list(csv.DictReader(nmt("compare", "--system", "small", "--format", "csv").out.splitlines()))
    assert [each["experiment"] for each in rows] == ["'=b_1", "HEAD", "c", "a"]
    assert [float(each["models.small.learning_rate"]) for each in rows] == [0.0001, 0.01, 0.1, 0.1]
    assert float(rows[2]["chrfpp"]) == pytest.approx(read_json(METRICS)["small"]["val_chrfpp"], abs=0.005)
    result = nmt("compare", "--format", "csv")
    assert {each["system"] for each in csv.DictReader(result.out.splitlines())} == {"small"} and "both" in result.err

    latex = nmt("compare", "--system", "small", "--format", "latex").out
    assert r"Experiment & models.small.learning\_rate & models.small.cell & BLEU & chrF++ \\" in latex
    assert re.search(r"^=b\\_1 & 0.0001 & lstm & [\d.]+ \$\\pm\$ [\d.]+ & ", latex, re.MULTILINE)
    assert latex.isascii() and r"\begin{tabular}{lllrr}" in latex


def test_a_sweep_is_plotted(grid, nmt):
    def panel(*names):
        sweeps, _ = sweep_systems(list(map(History().revision, names)), "val", "small", None)
        return sweep_figure(sweeps).axes[0]

    axes = panel("HEAD", "a", "=b_1", "c")
    gru, lstm = (each.lines[0] for each in axes.containers)
    assert (axes.get_xscale(), axes.get_xlabel()) == ("log", "models.small.learning_rate")
    assert [each.get_text() for each in axes.get_legend().texts] == ["gru", "lstm"]
    assert list(lstm.get_xdata()) == [0.0001, 0.01, 0.1] and sorted(lstm.get_ydata()) == list(lstm.get_ydata())
    assert list(gru.get_ydata()) == pytest.approx([read_json(METRICS)["small"]["val_bleu"]], abs=0.005)
    assert panel("HEAD", "a").get_xscale() == "linear"
    assert [each.get_text() for each in panel("a", "c").get_xticklabels()] == ["gru", "lstm"]

    for ending, mark in (("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")):
        assert nmt("compare", "HEAD", "--system", "small", "--plot", f"plots/sweep.{ending}").code == 0
        assert Path(f"plots/sweep.{ending}").read_bytes().startswith(mark)
    assert "must end in .png" in nmt("compare", "--plot", "sweep.gif").err
