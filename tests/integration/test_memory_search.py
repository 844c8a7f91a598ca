"""Search that copies from near matches, and an experiment's memory."""

import json
from pathlib import Path

import pytest

from nmt import NmtError, Translator
from nmt.base import sets
from nmt.base.files import read_lines
from nmt.pipeline.memories import check_memories, decoding_in_full, memory_for
from stages import decode, report
from tests.support import set_params

# No model here could write the rare word by itself.
MEMORY = [(f"the {each} sees the %(name)s today", f"%(name)s sieht heute Quokka {each}") for each in ("cat", "dog")]
LINES = ["the cat sees the %(other)s today", "a dog", "the dog sees the %s today"]


@pytest.mark.parametrize(
    ("model", "options"),
    [
        *((f"models/{name}", {}) for name in ("plain", "attention", "transformer")),
        ("ensembles/loglinear", {}),
        *(
            ("models/attention", {"search": each, "budget": 50, "temperature": 0.01})
            for each in ("greedy", "sample", "mbr", "exact")
        ),
    ],
)
def test_a_near_match_guides_every_model_and_method_whatever_the_batch(trained, model, options):
    translator = Translator.load(trained / model, device="cpu", precision="fp32")
    options = options | {"memory": translator.open_memory(MEMORY), "glossary": [("cat", "Mieze")]}
    first, _, last = found = translator.translate(LINES, **options)
    assert all(part in first for part in ("%(other)s", "Mieze")), found
    assert all(part in last for part in ("%s", "Quokka")), found
    assert translator.translate(LINES, batch_size=1, **options) == found


@pytest.mark.filterwarnings("ignore:Line 1")
def test_a_near_match_guides_a_hub_model(hub_folder):
    translator = Translator.load(hub_folder("marian"), source_language="en", target_language="de", device="cpu")
    known = translator.vocab.decode(translator.vocab.encode_targets(["der hund sieht die katze"])[0])
    line, memory = "the dog sees the cat", [("the dog sees the cat.", known)]
    assert known in translator.translate([line], memory=memory)[0]
    assert known not in translator.translate([line], max_length=30, protect=False)[0]


def test_ctranslate2_leaves_the_lines_with_matches_to_torch(trained):
    pytest.importorskip("ctranslate2")
    ours, theirs = (Translator.load(trained / "models/transformer", engine=each) for each in ("torch", "ctranslate2"))
    assert theirs.translate(LINES, memory=MEMORY) == ours.translate(LINES, memory=MEMORY)


def test_held_out_text_stays_out_of_an_experiments_memory_and_the_plan_follows_the_file(experiment):
    val, test = sets.corpus_sets()
    (a, b), (c, d) = next(val.text.pairs("val")), next(test.text.pairs("test"))
    leaks = [
        (a, b),
        (f"{c.upper()}!", "Etwas"),
        ("Something", d),
        (f"Hello. {c}", "Hallo. Mehr"),
        ("Yak", "Grunzochse"),
    ]
    Path("m.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in leaks))
    set_params({"decode.memory": "m.tsv"})
    plan = decoding_in_full()
    forward, backward = (memory_for(plan, each) for each in (val.languages, val.languages.reversed()))
    assert (len(forward), forward.translations("Yak"), backward.translations("Grunzochse")) == (
        1,
        ["Grunzochse"],
        ["Yak"],
    )
    Path("m.tsv").write_text("Yak\tRind\n")
    assert memory_for(decoding_in_full(), val.languages).translations("Yak") == ["Rind"]
    set_params({"decode.memory": "val"})
    with pytest.raises(NmtError, match=r"decode\.memory: val is neither"):
        check_memories()


def test_the_sentences_of_a_held_out_line_stay_out_too(experiment):
    test = sets.corpus_sets()[1]
    test.text.write("test", [('He said "run fast." Mr. Yak slept.', "Er sagte es. Herr Yak schlief.")])
    leaks = ["He said run fast\tLauf", "<p>Yak slept.</p>\t<p>Schlaf</p>", "Other\tHerr Yak schlief."]
    Path("m.tsv").write_text("\n".join([*leaks, "Mr. Gnu ate.\tHerr Gnu aß."]))
    set_params({"decode.memory": "m.tsv"})
    memory = memory_for(decoding_in_full(), test.languages)
    assert (len(memory), memory.translations("Mr. Gnu ate.")) == (1, ["Herr Gnu aß."])


def test_the_report_splits_scores_by_the_closest_match(finished):
    assert "closest match" not in Path("reports/README.md").read_text()
    set_params({"decode.per_system": {"plain": {"memory": "train"}}})
    decode.main("plain")
    report.main()
    matches = [json.loads(line)["match"] for line in read_lines(Path("translations/plain/test.jsonl"))]
    table = Path("reports/README.md").read_text().split("By the closest match in the memory")[1].split("\n\n")[1]
    header, _, *rows = ([cell.strip() for cell in line.split("|")] for line in table.splitlines())
    assert (sum(int(row[2]) for row in rows), max(matches) < 1) == (len(matches), True)
    assert any(cell.startswith("attention") for cell in header)
