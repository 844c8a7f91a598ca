"""Language tags."""

import pytest

from nmt.base.bleu import scored_as, tokenizer_for
from nmt.base.languages import base_language, distance, script_of
from nmt.base.text import Languages


@pytest.mark.parametrize(
    ("tags", "base", "script"),
    [
        ("zh zhs zh_CN cmn zh-Hans-CN zho_Hans zh_tok", "zh", "Hans"),
        ("zht zh-TW cmn_Hant", "zh", "Hant"),
        ("ja jp jpn JA_jp.UTF-8", "ja", "Jpan"),
        ("de deu ger de-DE-1996 de_DE@euro", "de", "Latn"),
        ("sr@latin sr_RS@latin srp_Latn", "sr", "Latn"),
        ("sr", "sr", "Cyrl"),
        ("ko ko-KR kor_Hang", "ko", "Kore"),
        ("tha", "th", "Thai"),
        ("src", "src", None),
        ("simple_text", "simple_text", None),
    ],
)
def test_language_and_script(tags, base, script):
    assert {(base_language(tag), script_of(tag)) for tag in tags.split()} == {(base, script)}


@pytest.mark.parametrize(
    ("wanted", "ranked", "others"),
    [
        ("de", "DE deu de-AT de-DE-1996", "nl de-facto den"),
        ("pt-BR", "pt_br por-BR pt", "pt-PT"),
        ("zh-Hans", "zh_Hans zhs zh_CN", "zh_TW zh-Hant"),
        ("sr-Latn", "sr@latin sr", "sr-Cyrl"),
        ("ca-valencia", "ca@valencia ca", "es"),
        ("no", "no nb", "nn"),
        ("formal", "Formal", "informal en"),
    ],
)
def test_tags_rank_by_distance(wanted, ranked, others):
    distances = [distance(tag, wanted) for tag in ranked.split()]
    assert None not in distances and distances == sorted(set(distances))
    assert {distance(tag, wanted) for tag in others.split()} == {None}


@pytest.mark.parametrize(("label", "line", "name"), [("ze_zh", "我们走吧 OK", "zh"), ("ze_en", "Let's go", "13a")])
def test_the_sides_of_bilingual_subtitles_get_their_scripts_tokeniser(label, line, name):
    assert tokenizer_for(scored_as(Languages("de", label), [line])) == name
