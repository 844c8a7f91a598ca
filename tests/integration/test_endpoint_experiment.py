"""Language models in an experiment: as rows of the report, and as teachers."""

from pathlib import Path

import pytest

from nmt import NmtError
from nmt.base.files import read_json, read_lines, read_pairs, write_lines
from nmt.pipeline.retries import NOTES
from stages import check, decode, report, synthesize, testset, train
from tests.chat_server import chat_server, completion
from tests.support import accept_edited_data, contents, set_params

KEY = "sk-7Qz9Xw4Lk2Jh8Vb6Nm3"


def pairs(split):
    return list(read_pairs(Path(f"data/clean/{split}.en"), Path(f"data/clean/{split}.de")))


def test_they_are_ranked_tested_counted_and_teach(experiment, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    known, leaked = dict(pairs("train") + pairs("val") + pairs("test")), pairs("train")[:5]
    for split in ("val", "test"):
        for language in ("en", "de"):
            write_lines(path := Path(f"data/clean/{split}.{language}"), list(read_lines(path))[:30])
    for side, language in enumerate(("en", "de")):
        write_lines(Path(f"data/leaked/test.{language}"), [pair[side] for pair in leaked])
    refused = pairs("test")[0][0]
    with chat_server() as good, chat_server() as bad:
        good.answer = lambda text: "I cannot help with that." if text == refused else known.get(text, "nichts")
        set_params(
            {
                "models": {
                    "llm": {"endpoint": good.url, "model": "a", "examples": 2, "key_variable": "MY_KEY"},
                    "bare": {"endpoint": good.url, "model": "a", "prompt": "In {target_language}!", "baseline": "llm"},
                    "weak": {"endpoint": bad.url, "model": "b", "public": True, "baseline": "llm"},
                },
                "ensembles": {},
                "decode.protect": False,
                "tests.leaked": {"path": "data/leaked"},
                "synthetic.taught": {"by": "llm", "text": "train", "lines": 12, "protect": False},
                "students.child": {"arch": "rnn", "width": 16, "data": {"taught": 1}, "val": "train"},
            }
        )
        check.main()
        testset.main("leaked")
        for name in ("llm", "bare", "weak"):
            train.main(name)
            decode.main(name)
        synthesize.main("taught")
    set_params({"students": {}, "beam": 9})
    for name in ("llm", "bare", "weak"):  # with the servers gone
        decode.main(name)
    accept_edited_data()
    report.main()

    assert list(read_lines(Path("translations/llm/test.txt"))) == ["", *(pair[1] for pair in pairs("test")[1:])]
    taught = list(read_pairs(Path("data/synthetic/taught/train.en"), Path("data/synthetic/taught/train.de")))
    assert taught and set(taught) <= set(pairs("train")[:12])
    shown = {turn["content"] for request in good.requests for turn in request.body["messages"][1:-1]}
    assert shown and shown.isdisjoint(text for pair in [*leaked, *pairs("val"), *pairs("test")] for text in pair)

    comparisons = read_json(Path("reports/verdicts.json"))["test"]["comparisons"]
    verdicts = {each["system"]: each["verdict"] for each in comparisons if each["role"] == "baseline"}
    assert verdicts == {"bare": "within noise", "weak": "behind"}
    systems = read_json(Path("reports/run.json"))["systems"]
    assert systems["bare"]["settings"]["prompt"] == "In {target_language}!"
    assert systems["llm"]["weights"] == systems["bare"]["weights"] != systems["weak"]["weights"] == [[]]
    asked = len({source for source, _ in pairs("test")}) + 2
    used = {"lines": 30, "failed": 1, "requests": asked, "tokens_in": 10 * asked, "tokens_out": 3 * asked}
    assert systems["llm"]["usage"]["test"] == used and systems["llm"]["usage"]["synthetic.taught"]["lines"] == 12
    for page in ("README.md", "index.html"):
        text = Path("reports", page).read_text(encoding="utf-8")
        assert "1 of 30 lines" in text and "Tokens written" in text
        assert "`public: true`" in text.replace("<code>", "`").replace("</code>", "`")
    assert not [path for path, content in contents(experiment).items() if KEY.encode() in content]


def test_failed_lines_are_asked_for_again_but_not_in_a_colleagues_clone(experiment):
    for split in ("val", "test"):
        for language in ("en", "de"):
            write_lines(path := Path(f"data/clean/{split}.{language}"), list(read_lines(path))[:3])
    failing = {pairs("test")[0][0], pairs("train")[0][0]}

    def run():
        """Returns the texts that the server was asked for, and whether DVC would see a reason for another run."""
        before = contents(NOTES)
        site.requests.clear()
        decode.main("llm")
        synthesize.main("taught", clean=False)
        return {request.text for request in site.requests}, contents(NOTES) != before

    with chat_server() as site:
        site.answer = lambda text: completion("", "abort") if text in failing else "gut"
        taught = {"by": "llm", "text": "train", "lines": 3, "protect": False}
        models = {"llm": {"endpoint": site.url, "model": "a"}}
        set_params({"models": models, "ensembles": {}, "decode.protect": False, "synthetic.taught": taught})
        train.main("llm")
        assert run()[1]
        assert run() == (failing, True)
        NOTES.rename("my notes")
        assert run() == (set(), False)
        Path("my notes").rename(NOTES)
        site.answer = lambda _: "gut"
        assert run() == (failing, False)
        assert run() == (set(), False)
    assert list(read_lines(Path("translations/llm/test.txt"))) == ["gut"] * 3


@pytest.mark.parametrize(
    "changes",
    [
        {"ensembles.linear.members": ["llm", "attention"]},
        {"students.child": {"init": "models/llm"}},
        {"students.child": {"endpoint": "http://127.0.0.1/v1", "model": "a"}},
        {"synthetic.taught": {"by": ["llm", "attention"], "text": "train"}},
        {"models.llm.seeds": [1, 2]},
    ],
)
def test_check_says_where_one_cannot_serve(empty_experiment, changes):
    set_params({"models.llm": {"endpoint": "http://127.0.0.1/v1", "model": "a"}} | changes)
    with pytest.raises(NmtError, match="behind an endpoint"):
        check.main()


def test_no_example_shares_a_sentence_with_held_out_text(experiment):
    (secret, _), *_ = pairs("test")
    write_lines(Path("data/clean/val.en"), ["Good morning. The gate is shut."])
    write_lines(Path("data/clean/val.de"), ["Guten Morgen. Das Tor ist zu."])
    write_lines(Path("data/clean/train.en"), [f"Listen! {secret}", "The gate is shut!", "The gate is open."])
    write_lines(Path("data/clean/train.de"), ["Hör zu!", "Geschlossen!", "Das Tor ist offen."])
    set_params({"models.llm": {"endpoint": "http://127.0.0.1/v1", "model": "a", "examples": 2}})
    train.main("llm")
    [examples] = Path("models/llm").glob("examples-*.tsv")
    assert list(read_lines(examples)) == ["The gate is open.\tDas Tor ist offen."]
