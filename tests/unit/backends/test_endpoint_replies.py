"""A language model's folder, against a server that gives every kind of bad reply."""

import json
import os
import socket
import subprocess
import sys
import time
import traceback
from email.utils import formatdate
from pathlib import Path
from threading import Barrier

import polib
import pytest

from nmt import NmtError, Translator
from nmt.backends.endpoint import chat
from nmt.backends.endpoint.consent import remember
from nmt.backends.endpoint.reply_checks import translation_in
from nmt.backends.endpoint.settings import EndpointSettings
from nmt.backends.endpoint.store import Reply
from nmt.base import layout
from nmt.base.cache import cache_folder, data_folder
from nmt.base.files import write_json
from nmt.base.settings import validate
from nmt.base.text import Languages
from nmt.translation.engine import SentenceRequest
from nmt.translation.whole_sets import Translated
from tests.chat_server import Raw, completion, in_turn
from tests.endpoints import GOOD, KEY, SOURCE, folder, site, translated
from tests.support import contents

__all__ = ["folder", "site"]  # fixtures


@pytest.mark.parametrize(
    "reply",
    [
        "{}\n",
        "<think>\nLate: spät?\n</think>\n\n{}",
        "It is about a train.</think>{}",
        "<|channel|>analysis<|message|>Easy.<|end|><|channel|>final<|message|>{}",
        "```\n{}\n```",
        "Sure:\r\n```german\r\n{}\r\n```\r\nAnything else?",
        "Sure! Here is the German translation:\n\n{}",
        "Certainly!\n\n{}",
        "Here's the translation: “{}”",
        'The translation of "The train is late." into German is:\n"{}"',
        "**Translation:** {}",
        "Translated text: {}",
        "<translation>{}</translation>",
        "German: {}",
        "Deutsch: „{}“",
        "Hier ist die Übersetzung:\n**{}**",
        "{}\n\nLet me know if you need more!",
        "{} (Note: literally, it has a delay.)",
    ],
)
def test_reasoning_fences_and_chat_are_taken_off(reply):
    assert (
        translation_in(
            Reply(reply.format(GOOD), "stop"), SentenceRequest(text=SOURCE, original=SOURCE), Languages("en", "de")
        )
        == GOOD
    )


@pytest.mark.parametrize(
    ("pair", "source", "reply"),
    [
        ("en de", "Translation: done", "Übersetzung: fertig"),
        ("en de", "Language: German", "Sprache: Deutsch"),
        ("en de", "Translation – done", "Übersetzung: fertig"),
        ("en de", '"Stop."', "„Halt.“"),
        ("en de", "Sorry, I can't help you.", "Es tut mir leid, ich kann dir nicht helfen."),
        ("en de", "Unable to translate", "Ich kann das nicht übersetzen"),
        ("en de", "Your grade: good", "Deine Note: gut"),
        ("en de", "Sorry!", "Sorry!"),
        ("en de", "Home Assistant Cloud", "Home Assistant Cloud"),
        ("en de", "Use <think> tags", "Nutze <think>-Tags"),
        ("de en", "Tut mir leid, dabei kann ich nicht helfen.", "I'm sorry, I can't help with that."),
        ("de en", "Sag Bescheid, wenn es geht", "Please let me know if it works"),
        ("de en", "Hier ist die Liste – eins, zwei", "Here is the list: one, two"),
        ("fi en", "En pääse sisään.", "I can't get in."),
        ("en-US en-GB", "The train is very late.", "The train is very late."),
    ],
)
def test_a_translation_that_looks_like_chat_stays(pair, source, reply):
    assert (
        translation_in(Reply(reply, "stop"), SentenceRequest(text=source, original=source), Languages(*pair.split()))
        == reply
    )


BAD = {
    "cut off": completion("Der Zug {name} hat", "length"),
    "cut off ": completion("Der Zug {name} hat", "abort"),
    "cut off  ": completion("Der Zug {name} hat", "insufficient_system_resource"),
    "cut off   ": completion("Der Zug {name} hat", "an ending that is yet to be invented"),
    "cut off    ": completion("Der Zug {name} hat", None),
    "reasoning  ": Raw(400, '{"error": {"message": "max_tokens or model output limit was reached"}}'),
    "reasoning": "<think>So, {name} is",
    "reasoning ": completion(None, "length", reasoning_content="So"),
    "refused": "I'm sorry, but I can't assist with that. {name}",
    "refused ": completion(None, refusal="No."),
    "refused  ": completion("Der Zug {name}", "content_filter"),
    "refused   ": "Es tut mir leid, ich kann diese Anfrage nicht erfüllen.",
    "several lines": "Der Zug {name} hat Verspätung.\nDer Zug ist spät.",
    "several lines ": "Der Zug {name}\u2028hat Verspätung.",
    "empty": " \u200b",
    "placeholder": "Der Zug {Name} hat Verspätung.",
    "placeholder ": "Der Zug hat Verspätung.",
    "placeholder  ": "Der Zug {name} hat {name} Verspätung.",
    "repeated its source": "The train {name} is late.",
    "far longer": "{name} " + " ".join(f"Wort{chr(97 + n)}" for n in range(26)),
    "would not take": Raw(400, '{"error": {"code": "context_length_exceeded"}}'),
    "flagged as": Raw(400, '{"error": {"code": "invalid_prompt", "message": "It was flagged as a violation."}}'),
    "moderation": Raw(403, '{"error": {"code": 403, "message": "Stopped by moderation"}}'),
    "Risky": Raw(400, '{"error": {"message": "Risky words"}}'),
    "Provider down": Raw(200, '{"error": {"code": 502, "message": "Provider down"}}'),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_reply_is_asked_for_again_and_never_passed_off(site, folder, fault):
    line, site.answer = "The train %(id)s is late.", in_turn(BAD[fault], "Der Zug {name} hat Verspätung.")
    assert translated(folder(), line) == ["Der Zug %(id)s hat Verspätung."]
    first, second = site.requests
    assert first.body != second.body
    assert (second.body["max_tokens"] > first.body["max_tokens"]) == (fault.strip() in ("cut off", "reasoning"))

    site.answer = lambda text: BAD[fault] if "train" in text else "Gut."
    with pytest.warns(UserWarning, match=f"Line 2 has no translation, as .*{fault.strip()}"):
        assert translated(folder(model="other"), "Good.", f"Good. {line}", "") == ["Gut.", "", ""]


def test_a_failure_without_protection_is_no_copy_either(site, folder):
    site.answer = in_turn("Eins\nZwei")
    with pytest.warns(UserWarning, match="no translation"):
        assert translated(folder(), protect=False) == [""]


def test_an_invented_placeholder_is_asked_for_again(site, folder):
    site.answer = in_turn("Der Zug {train} hat Verspätung.", GOOD)
    assert translated(folder()) == [GOOD]


def test_terms_are_in_the_prompt_and_held_to(site, folder):
    site.answer = in_turn(GOOD, "Die {name} hat Verspätung.")
    assert translated(folder(), glossary=[("train", "Bahn"), ("bus", "Bus")]) == ["Die Bahn hat Verspätung."]
    assert site.requests[0].body["messages"][0]["content"].endswith('{"train": "Bahn"}')


def test_the_closest_pairs_are_examples_but_never_the_source_itself(site, folder):
    pairs = [("Open %s now", "Öffne %s jetzt"), ("open %s", "X"), ("Open the red door", "Öffne die Tür"), ("No", "Nö")]
    site.answer = in_turn("Öffne {name}")
    assert translated(folder(pairs, examples=2), "Open %s") == ["Öffne %s"]
    turns = [each["content"] for each in site.requests[0].body["messages"][1:]]
    assert turns == [*pairs[2], "Open {name} now", "Öffne {name} jetzt", "Open {name}"]


def test_text_stays_text_in_a_prompt_of_the_users_own(site, folder):
    line, site.answer = r"{target_language} \1 {text}", in_turn("gut")
    model = folder(targets=["pt_BR"], prompt="{x} In {target_language}: {text}", request={"temperature": None, "a": 1})
    translated(model, line, protect=False)
    [request] = site.requests
    assert request.body["messages"] == [{"role": "user", "content": f"{{x}} In Portuguese (Brazil): {line}"}]
    assert request.body["a"] == 1 and "temperature" not in request.body


def test_requests_run_side_by_side_and_lines_keep_their_order(site, folder):
    together = Barrier(3, timeout=20)
    site.answer = lambda text: (together.wait(), text.upper())[1]
    assert translated(folder(parallel=3), *"abcdef") == list("ABCDEF")


@pytest.mark.parametrize("header", [lambda: "0.3", lambda: formatdate(time.time() + 1.3, usegmt=True)])
def test_retry_after_is_obeyed(site, folder, header):
    site.answer = lambda _: GOOD if site.requests[1:] else Raw(429, headers={"Retry-After": header()})
    assert translated(folder()) == [GOOD]
    assert site.requests[1].time - site.requests[0].time >= 0.29


@pytest.mark.parametrize(
    ("answer", "message", "tries"),
    [
        (Raw(401, f"Bad key {KEY}"), "refuses the key in MY_KEY", 1),
        (Raw(404, f"No model for {KEY[:6]}***{KEY[-4:]}"), "404: No model for …", 1),
        (Raw(429, '{"code": "insufficient_quota"}'), "quota", 1),
        (Raw(429, headers={"Retry-After": "7200"}), "429.* Run again later", 1),
        (Raw(200, '{"error": {"code": 402, "message": "No credit"}}'), "402: No credit", 1),
        (Raw(400, "Unsupported parameter: 'max_tokens'"), "request: {max_tokens: null, temperature: null}", 1),
        (Raw(400, "'temperature' does not support 0"), "request: {max_tokens: null, temperature: null}", 1),
        (Raw(307, headers={"Location": "/elsewhere"}), "307", 1),
        (Raw(200, f"<html>Bearer {KEY}"), "chat protocol", 1),
        (Raw(503, headers={"Retry-After": "0.001"}), "503", chat.TRIES),
    ],
)
def test_a_fault_of_the_server_stops_the_run_and_tells_no_key(site, folder, answer, message, tries):
    site.answer = in_turn(answer)
    with pytest.raises(NmtError, match=message) as stopped:
        translated(folder(key_variable="MY_KEY", parallel=1), *"abcdef")
    assert len(site.requests) == tries
    assert KEY[-4:] not in "".join(traceback.format_exception(stopped.value))


def test_nothing_is_asked_twice(site, folder, monkeypatch):
    site.answer = lambda text: Raw(401) if text == "c" else "1\n2" if text == "b" else text.upper()
    with pytest.raises(NmtError):
        translated(model := folder(key_variable="MY_KEY", parallel=1), *"aabc")
    site.answer = lambda text: "1\n2" if text == "b" else text.upper()
    for options in ({}, {"beam": 12, "batch_size": 1, "seed": 4}):
        tally = Translated.translate(Translator.load(model), list("aabc"), options)
        assert [each.text for each in tally.found] == ["A", "A", "", "C"]
        assert sorted(each.text for each in site.requests) == list("abbbcc")
        assert dict(tally.usage()) == {"lines": 4, "failed": 1, "requests": 5, "tokens_in": 50, "tokens_out": 15}
        monkeypatch.delenv("MY_KEY", raising=False)
    with pytest.raises(NmtError, match=r"MY_KEY.* is not set"):
        translated(model, "d")
    for number, keys in enumerate([{"model": "b"}, {"prompt": "b"}, {"revision": "b"}, {"request": {"seed": 1}}], 7):
        translated(folder(**keys), "a")
        assert len(site.requests) == number


@pytest.mark.parametrize("variable", [None, "MY_KEY"])
def test_only_the_named_key_is_sent_and_no_file_gets_it(site, folder, monkeypatch, variable):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "other-secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: other-secret\nAuthorization: other-secret")
    site.answer = in_turn(f"Zug {KEY}" if variable else "", GOOD)
    model = folder(key_variable=variable)
    assert translated(model) == [GOOD]
    headers = site.requests[0].headers
    assert headers["Authorization"] == (variable and f"Bearer {KEY}") and "other-secret" not in str(headers)
    places = model, cache_folder(), data_folder()
    assert not any(KEY.encode() in content for place in places for content in contents(place).values())


@pytest.mark.parametrize(
    "keys",
    [
        {"endpoint": f"http://me:{KEY}@127.0.0.1/v1"},
        {"endpoint": f"http://127.0.0.1/v1?key={KEY}"},
        {"endpoint": f"http://127.0.0.1/a{KEY}/v1", "key_variable": "MY_KEY"},
        {"endpoint": f"127.0.0.1/x{KEY}"},
        {"key_variable": KEY},
        {"api_key": KEY},
    ],
)
def test_a_key_among_the_settings_is_refused_without_being_repeated(monkeypatch, keys):
    monkeypatch.setenv("MY_KEY", KEY)
    with pytest.raises(NmtError) as refusal:
        validate(EndpointSettings, {"endpoint": "http://127.0.0.1/v1", "model": "m"} | keys)
    assert KEY not in str(refusal.value)


def test_somebody_elses_folder_gets_a_key_only_if_the_user_names_it(site, folder, nmt):
    model = folder(key_variable="MY_KEY", own=False)
    remember(EndpointSettings(endpoint=site.url, model="mine", key_variable="OTHER_KEY"))
    for flags in ([], ["--endpoint", site.url]):
        result = nmt("translate", model, *flags, stdin=b"cat\n")
        assert (result.code, site.requests) == (1, [])
        assert f"--endpoint {site.url} --key-variable MY_KEY" in result.err
    result = nmt("translate", model, "--endpoint", site.url, "--key-variable", "MY_KEY", "--jsonl", stdin=b"cat\n")
    assert {"text": "cät", "score": None}.items() <= json.loads(result.out).items()


def test_somebody_elses_folder_sends_no_text_to_another_machine(site, folder, monkeypatch, tmp_path):
    monkeypatch.setattr(EndpointSettings, "is_local", False)  # so that the test names no other machine
    with pytest.raises(NmtError, match="would send your text"):
        Translator.load(model := folder(own=False))
    assert Translator.load(model, endpoint=site.url)
    monkeypatch.setattr(layout, "PACKAGE", tmp_path / "nmt")
    write_json(tmp_path / "params.yaml", {"models": {"llm": {"endpoint": f"{site.url}/"}}})
    assert Translator.load(model)


def test_it_says_where_it_cannot_serve(site, folder, nmt, tmp_path):
    model, text = folder(), tmp_path / "text"
    text.write_text("a\n")
    for command in (
        ["translate", model, model],
        ["score", model, "--source", text, "--target", text],
        ["attention", model, "a"],
        ["export", model, tmp_path / "out"],
    ):
        result = nmt(*command)
        assert result.code == 1 and "behind an endpoint" in result.err
    assert "--target-language" in nmt("translate", folder(targets=["de", "fr"])).err
    assert not site.requests
    nmt("translate", model, "--target-language", "fr", stdin=b"cat\n")
    assert "English to French" in site.requests[0].body["messages"][0]["content"]


def test_translate_finishes_and_then_fails_if_a_line_has_no_translation(site, folder, nmt):
    site.answer = lambda text: GOOD if text == SOURCE else "I cannot help with that."
    with pytest.warns(UserWarning, match="Line 2 has no translation"):
        result = nmt("translate", folder(), stdin=f"\nOpen the door\n{SOURCE}\n".encode())
    assert (result.code, result.out) == (1, f"\n\n{GOOD}\n") and "of line 2, where" in result.err
    assert nmt("translate", folder(), stdin=f"\n%s\n{SOURCE}\n".encode()).code == 0


def test_a_memorys_matches_are_its_closest_examples(site, folder):
    site.answer = lambda _: "Der Zug {name} ist spät."
    memory = [("The train %(old)s is early.", "Der Zug %(old)s ist früh."), ("Quit", "Beenden")]
    model = folder([("The train stops.", "Der Zug hält.")], examples=2)
    assert translated(model, "The train %s is late.", "Quit", memory=memory) == ["Der Zug %s ist spät.", "Beenden"]
    [request] = site.requests
    shown = ["The train stops.", "Der Zug hält.", "The train {name} is early.", "Der Zug {name} ist früh."]
    assert [each["content"] for each in request.body["messages"][1:-1]] == shown


def test_a_reply_that_repeats_a_near_match_is_asked_for_again_without_it(site, folder):
    replies = iter(["Der Zug ist spät.", "Der Zug ist nicht spät."])
    site.answer = lambda _: next(replies)
    memory = [("The train is late.", "Der Zug ist spät.")]
    assert translated(folder(), "The train is not late.", memory=memory) == ["Der Zug ist nicht spät."]
    assert ["Der Zug ist spät." in str(request.body) for request in site.requests] == [True, False]


def test_a_catalogue_is_filled_but_for_what_failed(site, folder, nmt, tmp_path):
    site.answer = lambda text: GOOD if text == SOURCE else "I cannot help with that."
    catalogue = polib.POFile()
    catalogue.extend(polib.POEntry(msgid=each) for each in (SOURCE, "Open the door"))
    catalogue.save(tmp_path / "in.pot")
    with pytest.warns(UserWarning, match="left untranslated, as the model refused"):
        result = nmt("localize", folder(), "--input", tmp_path / "in.pot", "--output", tmp_path / "de.po")
    assert [(each.msgstr, each.fuzzy) for each in polib.pofile(tmp_path / "de.po")] == [(GOOD, True), ("", False)]
    assert "copied" not in result.out


@pytest.mark.skipif(not os.environ.get("NMT_REAL_SERVER"), reason="takes minutes; `make test-llm` runs it")
def test_the_protocol_against_a_real_server(folder):
    """The model translates badly, so this proves the protocol only."""
    name, lines = "HuggingFaceTB/SmolLM2-135M-Instruct", ["Good morning.", "", "Thank you.", "Hello, %s!", SOURCE]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", name, "--host", "127.0.0.1", "--port", port]
    with subprocess.Popen([*map(str, command), "--device", "cpu"]) as server:
        try:
            while not _is_up(port):
                assert server.poll() is None
                time.sleep(1)
            pairs = [("Good night.", "Gute Nacht."), ("Thank you all.", "Danke euch."), ("Hello!", "Hallo!")]
            model = folder(pairs, endpoint=f"http://127.0.0.1:{port}/v1", model=name, examples=2, parallel=2)
            tally = Translated.translate(Translator.load(model), lines, {})
            found = [each.text for each in tally.found]
        finally:
            server.terminate()
    print(found, usage := tally.usage())
    assert any(found) and found.count("") == usage.failed + 1 and found[3].count("%s") == bool(found[3])
    assert usage.requests >= 4 and usage.tokens_in > usage.tokens_out > 0
    assert Translator.load(model).translate(lines) == found


def _is_up(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
