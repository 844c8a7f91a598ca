"""`nmt serve`, as its clients see it. Every server here is the test's own, on 127.0.0.1."""

import json
import os
import random
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from html.parser import HTMLParser
from select import select
from threading import Event, Semaphore, Thread
from types import SimpleNamespace
from urllib.error import HTTPError

import pytest
import requests
from libretranslatepy import LibreTranslateAPI

from nmt import NmtError
from nmt.apps.serving import batching, connections
from nmt.apps.serving.api import Api
from nmt.apps.serving.languages import ServedLanguages
from nmt.apps.serving.server import Server, listen, url_of
from nmt.apps.serving.text_and_html import Untranslatable, as_html
from nmt.base.text import Languages
from nmt.data.preparation.source_text import SourceText
from tests.scripted import scripted
from tests.support import ROOT


@pytest.fixture(autouse=True)
def direct(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("NMT_API_KEY", raising=False)


@pytest.fixture
def serve():
    def start(*translators, **options):
        listener = stack.enter_context(listen("127.0.0.1", 0, has_key=False))
        server, url = Server(api := Api(translators or [scripted()], **options)), url_of(listener)
        (thread := Thread(target=server.run, args=[[listener]], daemon=True)).start()
        stack.callback(thread.join, 20)
        stack.callback(setattr, server, "should_exit", True)

        def post(q, timeout=20, headers=None, **fields):
            fields = {"q": q, "source": "en", "target": "de"} | fields
            return requests.post(f"{url}/translate", json=fields, headers=headers, timeout=timeout)

        return SimpleNamespace(url=url, post=post, text=lambda *a, **k: post(*a, **k).json()["translatedText"], api=api)

    with ExitStack() as stack:
        yield start


@pytest.fixture
def held(serve):
    """A server whose engine is busy with a first request until `go` is set. It fails at the word `poison`."""
    translator, begun, go, batches = scripted(), Event(), Event(), []
    search = translator.engine.search

    def slow(asked, options):
        batches.append(batch := [translator.vocab.decode(each.tokens) for each in asked])
        begun.set()
        assert go.wait(20)
        if "poison" in batch:
            raise NmtError("poisoned")
        return search(asked, options)

    def until_waiting(count):
        for _ in range(2000):
            if len(site.api.batcher._requests) == count + 1:
                return
            time.sleep(0.01)
        pytest.fail(f"{count} requests never came to wait")

    translator.engine.search = slow
    site = serve(translator)
    with ThreadPoolExecutor(20) as pool:
        pool.submit(site.post, "first")
        assert begun.wait(20)
        yield SimpleNamespace(**vars(site), go=go, batches=batches, pool=pool, until_waiting=until_waiting)
        go.set()


def refusal(response):
    assert response.json().keys() == {"error"}
    return response.status_code, response.json()["error"]


def test_libretranslatepy_translates_lists_languages_and_is_refused(serve):
    client = LibreTranslateAPI(serve(scripted(), scripted(str.upper, target="zh_CN")).url)
    assert client.translate("Größe & more + less", "en", "de") == "«Größe & more + less»"
    assert client.translate("Open", "en", "zh-Hans") == client.translate("Open", "auto", "zh") == "OPEN"
    assert client.languages() == [
        {"code": "en", "name": "English", "targets": ["de", "zh-Hans"]},
        {"code": "de", "name": "German", "targets": []},
        {"code": "zh-Hans", "name": "Simplified Chinese", "targets": []},
    ]
    with pytest.raises(HTTPError) as refused:
        client.translate("Offen", "de", "en")
    assert refused.value.code == 400
    assert "en → de, en → zh-Hans" in json.load(refused.value)["error"]


def test_weblates_batch_keeps_its_placeholders_in_order(serve):
    site = serve(translator := scripted(lambda source: " ".join(source.split()[::-1])))
    texts = [f"Copy [X5X] to [X{11 + number}X] now" for number in range(19)] + ["Save all"]
    *kept, plain = site.text(texts, api_key="")
    assert [re.findall(r"\[X\d+X\]", each) for each in kept] == [re.findall(r"\[X\d+X\]", each) for each in texts[:-1]]
    assert plain == "all Save"
    assert not any("X5X" in seen for seen in translator.engine.seen)


def test_weblate_can_save_its_settings_without_german(serve):
    site = serve(scripted(target="fr"))
    assert site.text(["test"]) == ["test"]
    assert refusal(site.post(["other"]))[0] == refusal(site.post("test"))[0] == 400


@pytest.mark.parametrize(
    ("target", "listed", "fitting", "others"),
    [
        ("zh", "zh-Hans", ["zh", "zh_CN", "ZH-hans"], ["zh-Hant", "zt", "zh-TW"]),
        ("zh_TW", "zh-Hant", ["zt", "zh-TW"], ["zh", "zh-Hans"]),
        ("pt_BR", "pt-BR", ["pt", "pb"], ["pt-PT"]),
        ("de_DE", "de", ["de-DE", "deu"], ["nl"]),
        ("deu_Latn", "de", ["de_CH"], ["en"]),
        ("sr@latin", "sr-Latn", ["sr_Latn"], ["sr", "sr-Cyrl"]),
        ("no", "nb", ["no", "nb_NO", "nor"], ["nn"]),
        ("nn", "nn", ["nn_NO"], ["nb"]),
        ("gloss", "gloss", [], ["de", "other"]),
    ],
)
def test_codes(target, listed, fitting, others):
    offer = ServedLanguages([Languages("en", target)])
    assert offer.listed()[1]["code"] == listed
    assert all(offer.fitting("en-US", each) for each in [listed, *fitting])
    assert not any(offer.fitting("en", each) for each in others)


def test_a_code_that_fits_two_targets_is_refused():
    with pytest.raises(NmtError, match="ambiguous"):
        ServedLanguages([Languages("en", "pt_BR"), Languages("en", "pt_PT")]).fitting("en", "pt")


def test_auto_chooses_among_the_sources_and_refuses_others(serve):
    site = serve(scripted(), scripted(lambda _: "aus dem Französischen", source="fr"))
    answer = site.post("Nous avons envoyé votre commande hier soir.", source="auto").json()
    assert (answer["translatedText"], answer["detectedLanguage"]["language"]) == ("aus dem Französischen", "fr")
    assert 50 < answer["detectedLanguage"]["confidence"] <= 100
    answer = site.post(["We have sent your order", "Thank you"], source="auto").json()
    assert [each["language"] for each in answer["detectedLanguage"]] == ["en", "en"]
    assert site.text(["", "12"], source="auto") == ["", "12"]
    assert site.text(" ", source="auto") == " "
    status, error = refusal(site.post("Мы отправили ваш заказ вчера вечером, спасибо за покупку.", source="auto"))
    assert (status, "in ru" in error) == (400, True)


def test_every_kind_of_form(serve):
    url, languages = f"{serve().url}/translate", {"source": "en", "target": "de"}
    for how in (
        {"data": "q=Größe&source=en&target=de".encode()},
        {"files": {name: (None, value) for name, value in (languages | {"q": "Größe"}).items()}},
        {"params": languages | {"q": "Größe"}},
    ):
        assert requests.post(url, **how).json() == {"translatedText": "«Größe»"}
    answer = requests.post(url, data=languages | {"q": ["one", "two"], "alternatives": 2}).json()
    assert answer == {"translatedText": ["«one»", "«two»"], "alternatives": [[], []]}


def test_line_breaks_and_outer_whitespace_stay(serve):
    texts = {
        "  One.\r\n\r\n\tTwo.\u2028Three. \n": "  «One.»\r\n\r\n\t«Two.»\u2028«Three.» \n",
        "- apples\n- pears": "- «apples»\n- «pears»",
        "This sentence was wrapped by the\neditor of the file it is in.": (
            "«This sentence was wrapped by the editor\nof the file it is in.»"
        ),
        " \n": " \n",
        "": "",
    }
    assert serve().text(list(texts)) == list(texts.values())


def test_html(serve):
    texts = {
        "<p>Tom &amp; <b>Jerry</b> run</p>\n<p>Fa&ccedil;ade</p>": "<p>TOM &amp; <b>JERRY</b> RUN</p>\n<p>FAÇADE</p>",
        "<a href=x?a=1&b title='a > b'>go</a> on&nbsp;": "<a href=x?a=1&b title='a > b'>GO</a> ON&nbsp;",
        "use &lt;b&gt; or &lt;1&gt; <i>now</i> &copy; us": "USE &lt;b&gt; OR &lt;1&gt; <i>NOW</i> &copy; US",
        "run <code>a &lt; b</code> or <span translate=no>it</span>": (
            "RUN <code>a &lt; b</code> OR <span translate=no>it</span>"
        ),
        "<script>if (a<b) go('<p>x')</script>hi<!-- a <b> -->": "<script>if (a<b) go('<p>x')</script>HI<!-- a <b> -->",
        "<li class='notranslate'>one<li>two<pre> a\n  b</pre>": "<li class='notranslate'>one<li>TWO<pre> a\n  b</pre>",
        "<b>one<br>two</b> <img src=a translate=no> end": "<b>ONE<br>TWO</b> <img src=a translate=no> END",
    }
    upper = scripted(lambda source: re.sub(r"(?<![{/\w])\w+", lambda word: word[0].upper(), source))
    assert serve(upper).text(list(texts), format="html") == list(texts.values())


def events(page):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda *tag: found.append(tag)
    parser.handle_endtag = parser.handle_comment = found.append
    parser.feed(page)
    parser.close()
    return found


def test_html_has_the_sources_markup_whatever_a_model_writes():
    parts = ["<p>", "</p>", "<b>", "</b>", '<a href="a>b">', "</a>", "<br/>", "<!-- c -->", "word ", "&lt;i&gt;", "1"]
    draw = random.Random(1)
    for _ in range(300):
        page = "".join(draw.choices(parts, k=12))
        assert events(as_html(page, lambda line: f'{line} <script>&"</x> <99>')) == events(page)


@pytest.mark.parametrize("output", ["<1>a <2>b</1> c</2>", "</1>a<1> <2>b</2>", "<1>a</1>", "<1>a</1><1></1><2></2>"])
def test_html_whose_tags_were_crossed_or_lost_is_no_translation(output):
    with pytest.raises(Untranslatable):
        as_html("<b>a</b> <i>b</i>", lambda _: output)


def test_a_text_that_fails_is_never_passed_off_and_is_named(serve):
    site = serve(scripted(lambda source: "" if "hard" in source else f"«{source}»"))
    status, error = refusal(site.post(["Easy", "Fine.\nA hard one.", "", "{n, plural, one {a} other {b}", "hard"]))
    assert (status, re.findall(r"Text (\d)", error)) == (422, ["2", "4", "5"])
    assert refusal(serve(scripted(lambda _: ""), protect=False).post(["Open"]))[0] == 422
    assert refusal(site.post("A hard one"))[0] == refusal(site.post(["A hard one"]))[0] == 422


def test_text_that_the_model_cannot_read_is_refused_without_a_search(serve):
    translator = scripted()
    translator.engine.training_sources = SourceText(scripts=["Latn"])
    site = serve(translator)
    for text, reason in [("a" * 20_000, "a word of more than"), ("Мы отправили ваш заказ.", "script")]:
        status, error = refusal(site.post(text))
        assert (status, reason in error) == (422, True)
    assert not translator.engine.seen


def test_a_glossary_is_read_once_and_for_each_direction(serve, tmp_path):
    (path := tmp_path / "terms.csv").write_text("en,de,fr\ncart,Warenkorb,panier\n")
    site = serve(scripted(), scripted(target="fr"), glossary=path)
    path.unlink()
    assert "Warenkorb" in site.text("Open the cart")
    assert "panier" in site.text("Open the cart", target="fr")


def test_bad_requests_are_named(serve):
    site = serve()
    for fields, reason in [
        ({"q": ""}, "missing q"),
        ({"q": "a", "target": None}, "missing target"),
        ({"q": ["a", 1]}, "list of texts"),
        ({"q": "a", "source": ["en"]}, "a code"),
        ({"q": "a", "source": "\ud800"}, "language codes"),
        ({"q": "a", "format": "pdf"}, "text or html"),
        ({"q": "a\ud800"}, "UTF-8"),
        ({"q": ["a"] * 501}, "limit is 500"),
        ({"q": "a" * 20_001}, "limit is 20,000"),
        ({"q": ["a" * 20_000] * 3}, "limit is 50,000"),
    ]:
        status, error = refusal(site.post(**fields))
        assert (status, reason in error) == (400, True), error
    url = f"{site.url}/translate"
    for body in (b"{", b"[]", b"\xff", b"[" * 100_000):
        assert refusal(requests.post(url, body, headers={"Content-Type": "application/json"}))[0] == 400
    assert refusal(requests.post(url, b"x", headers={"Content-Type": "multipart/form-data; boundary=b"}))[0] == 400
    assert "UTF-8" in refusal(requests.post(url, b"q=Gr%F6%DFe&source=en&target=de"))[1]
    assert refusal(requests.post(url, iter([b"q" * 600_000] * 2)))[0] == 413
    with pytest.raises(HTTPError, match="413"):
        LibreTranslateAPI(site.url).translate("a" * 8_000_000, "en", "de")
    assert refusal(requests.get(url))[0] == 405


def test_waiting_requests_share_a_batch(held):
    answers = [held.pool.submit(held.text, f"word {'a' * size}") for size in range(1, 17)]
    held.until_waiting(16)
    held.go.set()
    assert [each.result() for each in answers] == [f"«word {'a' * size}»" for size in range(1, 17)]
    assert list(map(len, held.batches)) == [1, 16]


def test_one_bad_request_does_not_fail_its_batch(held):
    good, bad = (held.pool.submit(held.post, text) for text in ("bread", "poison"))
    held.until_waiting(2)
    held.go.set()
    assert good.result().json() == {"translatedText": "«bread»"}
    assert refusal(bad.result()) == (500, "Cannot translate text: poisoned")


def test_a_short_request_does_not_wait_for_a_long_one(held, monkeypatch):
    monkeypatch.setattr(batching, "ROUND", 10)
    long = held.pool.submit(held.text, texts := [f"word {letter}" for letter in "abcdefgh"])
    held.until_waiting(1)
    held.pool.submit(held.text, "short")
    held.until_waiting(2)
    held.go.set()
    assert long.result() == [f"«{text}»" for text in texts]
    assert held.batches[1] == ["word a", "short"]


def test_a_short_request_does_not_wait_for_the_end_of_a_long_line(serve):
    translator, batches, steps, searching = scripted(), [], Semaphore(0), Event()
    search, sentences = translator.engine.search, [f"The {word} is {'very ' * 30}late." for word in ["bus", "tram"] * 9]

    def stepwise(asked, options):
        batches.append([translator.vocab.decode(request.tokens) for request in asked])
        searching.set()
        assert steps.acquire(timeout=20)
        return search(asked, options)

    translator.engine.search = stepwise
    site = serve(translator)
    with ThreadPoolExecutor(2) as pool:
        long = pool.submit(site.text, " ".join(sentences))
        assert searching.wait(20)
        short = pool.submit(site.text, "short")
        while not (site.api.batcher.turns._queue or long.done()):
            time.sleep(0.01)
        steps.release(2)
        assert (short.result(), long.done()) == ("«short»", False)
        steps.release(10)
        assert long.result() == " ".join(f"«{sentence}»" for sentence in sentences)
    assert batches[1] == ["short"] and len(batches[0]) < len(sentences) / 2


HEAD = b"POST /translate HTTP/1.1\r\nHost: localhost\r\n"
WHOLE = b"GET /languages HTTP/1.1\r\nHost: localhost\r\n\r\n"


@pytest.mark.parametrize(
    "parts", [[], [HEAD], [HEAD, *[b"X: y\r\n"] * 100], [HEAD + b"Content-Length: 9\r\n\r\nq="], [WHOLE, HEAD]]
)
def test_a_request_that_does_not_arrive_in_time_gets_408(serve, monkeypatch, parts):
    monkeypatch.setattr(connections, "SECONDS_TO_SEND", 2 if WHOLE in parts else 0.5)  # a whole one must be in time
    port, answer = int(serve().url.rpartition(":")[2]), b""
    with socket.create_connection(("127.0.0.1", port), timeout=20) as client:
        for part in parts:
            client.sendall(part)
            if select([client], [], [], 20 if part == WHOLE else 0.2)[0]:
                answer += client.recv(10_000)
                while part == WHOLE and not answer.endswith(b"}]"):
                    more = client.recv(10_000)
                    assert more, answer
                    answer += more
            if b" 408 " in answer:
                break
        with suppress(ConnectionResetError):
            answer += b"".join(iter(lambda: client.recv(10_000), b""))
    assert b"HTTP/1.1 408 " in answer and answer.endswith(b'seconds."}')


def test_the_time_to_arrive_does_not_limit_the_time_to_translate(held, monkeypatch):
    monkeypatch.setattr(connections, "SECONDS_TO_SEND", 0.5)
    waiting = held.pool.submit(held.text, "second")
    held.until_waiting(1)
    time.sleep(0.7)
    held.go.set()
    assert waiting.result() == "«second»"


@pytest.mark.parametrize(("limit", "value"), [("MOST_REQUESTS", 2), ("MOST_CHARACTERS", 12)])
def test_a_full_queue_refuses_at_once(held, monkeypatch, limit, value):
    monkeypatch.setattr(batching, limit, value)
    waiting = held.pool.submit(held.text, "second")
    held.until_waiting(1)
    assert refusal(response := held.post("third"))[0] == 429
    assert response.headers["Retry-After"]
    held.go.set()
    assert (waiting.result(), held.text("third")) == ("«second»", "«third»")


def test_a_client_that_gave_up_costs_no_search(held):
    with socket.create_connection(("127.0.0.1", int(held.url.rpartition(":")[2])), timeout=20) as client:
        body = b'{"q": "abandoned", "source": "en", "target": "de"}'
        client.sendall(HEAD + b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))
        held.until_waiting(1)
    held.until_waiting(0)
    held.go.set()
    assert held.text("next") == "«next»"
    assert held.batches == [["first"], ["next"]]


def test_without_a_key_web_pages_are_refused(serve):
    site = serve()
    for headers in ({"Origin": "https://page.test"}, {"Origin": "null"}, {"Host": "localhost.page.test:5000"}):
        assert refusal(site.post("Open", headers=headers))[0] == 403
        assert refusal(requests.get(f"{site.url}/languages", headers=headers))[0] == 403
    for host in ("localhost:5000", "[::1]:5000", "127.0.0.1"):
        assert site.text("Open", headers={"Host": host, "Referer": "https://weblate.test/"}) == "«Open»"


def test_a_key_is_demanded_for_translating(serve):
    site = serve(key="sésame")
    for key in (None, "", "sesame", "sésam", "\ud800", ["sésame"], True):
        assert refusal(site.post("Open", api_key=key))[0] == 403
    assert LibreTranslateAPI(site.url, "sésame").translate("Open", "en", "de") == "«Open»"
    assert site.text("Open", api_key="sésame", headers={"Host": "mt.test"}) == "«Open»"
    assert LibreTranslateAPI(site.url).languages()


def test_mistakes_are_named_before_a_model_is_opened(nmt, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = nmt("serve", "nowhere", "--port", port := taken.getsockname()[1])
    assert (result.code, f"port {port}: Address already in use" in result.err) == (1, True)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listened"))
    for host in ("0.0.0.0", "::", ""):
        assert "needs a key. Set NMT_API_KEY" in nmt("serve", "nowhere", "--host", host).err
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "pip install -e '.[serve]'" in nmt("serve", "nowhere").err


def test_the_command_serves_an_ensemble_logs_no_key_and_stops_at_ctrl_c(nmt, trained):
    texts, model = (trained / "data/clean/test.en").read_text().splitlines()[:8], trained / "ensembles/linear"
    expected = nmt("translate", model, "--precision", "fp32", stdin="\n".join(texts).encode()).out.splitlines()
    command = [sys.executable, "-m", "nmt", "serve", model, "--port", "0"]
    environment = os.environ | {"NMT_API_KEY": "sesame"}
    with subprocess.Popen(
        command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            [url] = re.findall(r"http://127.0.0.1:\d+", log := process.stdout.readline())
            fields = {"q": texts, "source": "en", "target": "de"}
            answer = requests.post(f"{url}/translate?api_key=sesame", json=fields, timeout=60)
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=30)[0], process.returncode) == ("", 0)
        finally:
            process.kill()
    assert answer.json() == {"translatedText": expected}
    assert "sesame" not in log


def test_a_memory_serves_only_the_direction_that_it_names(serve, tmp_path):
    (memory := tmp_path / "m.tsv").write_text("en\tfr\nQuit\tQuitter\n")
    site = serve(scripted(), scripted(target="fr"), memory=memory)
    assert (site.text("Quit"), site.text("Quit", target="fr")) == ("«Quit»", "Quitter")
