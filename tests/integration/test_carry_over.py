"""Trained models store what their pairs carry over, and protection goes by it."""

from itertools import product

import pytest

from nmt import Translator
from nmt.base.files import write_lines
from nmt.models.folder import Model
from stages import batch, clean, download, tokenize, train
from tests.carry_over import UNMEASURED, learnt, translate
from tests.scripted import scripted
from tests.support import set_params, write_smoke_params

SPELLINGS = [  # a training pair, and another of its kind
    (("t+ka pam+", "the dog runs"), ("n+pe kaw+", "the cat sleeps")),
    (("ka² ti³", "water"), ("mo² ne³", "fire")),
    (("s@ra mi", "water"), ("n@ka to", "fire")),
    (("ma3 ni2", "water"), ("ko4 su1", "fire")),
    (("cantar V;PRS;1;SG", "canto"), ("tomar V;FUT;2;SG", "tomarás")),
    (("uye eKapa", "he went to the Cape"), ("uye kwaMashu", "he went to Mashu")),
]


@pytest.mark.parametrize(("trained", "new"), SPELLINGS)
def test_spelling_is_not_forced_whether_it_was_measured_or_not(trained, new):
    assert translate(*new, learnt(trained)) == translate(*new, UNMEASURED) == new[1]


@pytest.mark.parametrize(
    ("trained", "new"),
    [
        (("cantar V PRS 1 SG", "canto"), ("tomar V FUT 2 SG", "tomarás")),
        (("a + b", "a plus b"), ("x + y", "x plus y")),
        (("ta=ka", "water"), ("mi=no", "fire")),
        (("bo`l o`g`il", "the son"), ("qo`l so`z", "the word")),
        (("the son", "bo`l o`g`il"), ("the word", "qo`l so`z")),
        (("$ka ti$a", "water"), ("$uk mo $ane", "fire")),
        (("water", "$ka ti$a"), ("fire", "$uk mo $ane")),
        (("k%ta mo", "water"), ("s%ne %lak", "fire")),
        (("*ka ti*", "water"), ("*su ne* mo", "fire")),
        (("ka_ti mo", "water"), ("su_ne mo", "fire")),
        (("k&ta mo", "water"), ("s&ne mo", "fire")),
        (("- Come here", "Komm her"), ("- Go away", "Geh weg")),
        (("Well...", "Nun ja."), ("Maybe...", "Vielleicht.")),
        (("21", "twenty-one"), ("35", "thirty-five")),
        (("room 2", "fang2 jian1 er4"), ("bus 5", "wu3 lu4 che1")),
        (("cat", "k { t"), ("map", "m { p")),
        (("we see it", "TAG TAG TAG"), ("it is so", "TAG TAG TAG")),
        (("ka''ti mo", "it's water"), ("su''ne mo", "it's fire")),
        (("Ka. Ti. Mo", "water"), ("Su. Ne. Mo", "fire")),
        (("One. Two.", "Eins. Zwei."), ("Three. Four.", "Drei. Vier.")),
    ],
)
def test_what_stands_apart_is_left_alone_only_if_the_pairs_say_so(trained, new):
    translator = scripted(lambda source: new[1] if source == new[0] else "other", carry_over=learnt(trained))
    assert translator.translate([new[0]]) == [new[1]]
    translator.engine.carry_over_counts = {}
    [([best], notes)] = translator.search_quietly([new[0]])
    assert best.text != new[1] or notes


def test_training_stores_the_counts_and_translating_goes_by_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = {"ka": "red", "mi": "old", "su": "big", "no": "wet", "te": "dry", "lu": "new"}
    rows = [f"{a} {b} {c} + ti\t{words[a]} {words[b]} {words[c]} dog" for a, b, c in product(words, repeat=3)]
    for split, own in {"train": rows[10:], "val": rows[:5], "test": rows[5:10]}.items():
        write_lines(tmp_path / f"pairs/{split}.tsv", own)
    write_smoke_params(tmp_path)
    corpus = {"name": "own", "path": "pairs", "source": "src", "target": "tgt"}
    set_params({"corpus": corpus, "train.epochs": 1, "train.precision": "fp32"})
    for stage in (download, clean, tokenize, batch):
        stage.main()
    train.main("attention")
    pairs = len((tmp_path / "data/clean/train.src").read_text().splitlines())
    assert Model.load(tmp_path / "models/attention").direction.measured.carry_over["symbol +"] == (0, pairs)
    for folders in (["models/attention"], ["models/attention"] * 2):
        [([best], _)] = Translator.load(folders, precision="fp32").search_quietly(["ka ka ka + ti"], max_length=8)
        assert "+" not in best.text
