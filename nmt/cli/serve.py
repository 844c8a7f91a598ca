"""`nmt serve` runs a translation server."""

import gc
import os
from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated

import typer

from nmt.base.settings import validate
from nmt.cli import options as shared
from nmt.console.errors import NmtError
from nmt.console.progress import say
from nmt.search.settings import SearchOptions
from nmt.translation.settings import LoadOptions

DEFAULT = SearchOptions()
SERVER_PACKAGES = ("starlette", "uvicorn", "python_multipart")


@shared.loading_flags()
def serve(
    folders: shared.Folders,
    loading: LoadOptions,
    host: Annotated[str, typer.Option(help="One that others can reach needs a key in NMT_API_KEY.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 5000,
    glossary: shared.GlossaryOption = None,
    memory: shared.MemoryOption = None,
    patterns: shared.PatternsOption = None,
    beam: Annotated[int, typer.Option(help="Outputs that beam search keeps open.")] = DEFAULT.beam,
    batch_size: shared.BatchSize = DEFAULT.batch_size,
) -> None:
    """Translate over HTTP with LibreTranslate's API, for Weblate and other tools."""
    options = {"glossary": glossary, "patterns": patterns or [], "beam": beam, "batch_size": batch_size}
    options["memory"] = memory
    validate(SearchOptions, options)
    if not all(map(find_spec, SERVER_PACKAGES)):
        raise NmtError("nmt serve needs the extra serve. In nmt's folder, run: pip install -e '.[serve]'")
    from nmt.apps.serving.api import Api
    from nmt.apps.serving.requests import KEY_VARIABLE
    from nmt.apps.serving.server import Server, listen, url_of

    if loading.precision == "auto":  # bf16 is so coarse that a text's translation would depend on its batch
        loading = loading.model_copy(update={"precision": "fp32"})
    key = os.environ.get(KEY_VARIABLE, "").strip()
    # The port is taken before the model is loaded, so that a port in use is reported at once.
    with listen(host, port, bool(key)) as listener, suppress(KeyboardInterrupt):
        api = Api(shared.load_each_direction(folders, loading), key, **options)
        # The program collects garbage rarely, to start quickly. A server would grow meanwhile.
        gc.freeze()
        gc.collect()
        gc.set_threshold(2000)
        audience = " to those who have the key" if key else ""
        say(f"Serving {api.served} at {url_of(listener)}{audience}. Ctrl-C stops.")
        with suppress(KeyboardInterrupt):
            Server(api).run([listener])
        if api.batcher.turns.holder:  # Python would wait for that search, and a language model's may hang
            os._exit(0)
