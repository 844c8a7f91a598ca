"""`nmt score`, `nmt bleu` and `nmt attention`: looking at translations that already exist."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from nmt.base.errors import NmtError
from nmt.base.files import read_pairs
from nmt.base.text import Languages, squeeze
from nmt.cli.options import BatchSize, DeviceOption, Folders, MethodOption, PrecisionOption, WeightsOption, load


def score(
    folders: Folders,
    source: Annotated[Path, typer.Option(help="Source sentences, one a line.")],
    target: Annotated[Path, typer.Option(help="Their translations, line for line.")],
    batch_size: BatchSize = 128,
    method: MethodOption = "linear",
    weights: WeightsOption = None,
    device: DeviceOption = "auto",
    precision: PrecisionOption = "auto",
) -> None:
    """Print the log-probability of each pair, in all and token by token, as JSON Lines."""
    from more_itertools import chunked

    translator = load(folders, method, weights, device, precision)
    for pairs in chunked(read_pairs(source, target), 8 * batch_size):
        sources, targets = zip(*pairs, strict=True)
        for result in translator.score(sources, targets, batch_size):
            print(json.dumps(asdict(result), ensure_ascii=False), flush=True)


def bleu(
    output: Annotated[Path, typer.Argument(help="Detokenised translations, one a line.")],
    reference: Annotated[Path, typer.Argument(help="The references, line for line.")],
    language: Annotated[
        str | None, typer.Option(help="Chooses the tokeniser. The ending of REFERENCE unless given.")
    ] = None,
    pretokenized: Annotated[
        bool, typer.Option("--pretokenized", help="Split at spaces alone, as for multi30k-tok.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON object.")] = False,
) -> None:
    """Print corpus BLEU with its parts, and chrF."""
    from nmt.scoring import metrics

    if not (pairs := list(read_pairs(output, reference))):
        raise NmtError(f"{output} and {reference} are empty.")
    outputs, references = ([squeeze(line) for line in side] for side in zip(*pairs, strict=True))
    scores = metrics.score(outputs, references, Languages("", language or reference.suffix[1:], pretokenized))
    if as_json:
        print(json.dumps(asdict(scores)))
        return
    print(f"BLEU             {scores.bleu:.2f}  {scores.signature}")
    print(f"precisions       {' / '.join(f'{precision:.1f}' for precision in scores.precisions)}")
    print(f"brevity penalty  {scores.brevity_penalty:.3f}")
    print(f"length ratio     {scores.length_ratio:.3f}")
    print(f"chrF             {scores.chrf:.2f}  {scores.chrf_signature}")


def attention(
    folder: Annotated[Path, typer.Argument(metavar="MODEL_DIR", help="A model with attention.")],
    sentence: Annotated[str, typer.Argument(help="The source sentence.")],
    target: Annotated[str | None, typer.Option(help="A translation to follow, in place of the model's own.")] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .png, .svg or .pdf file.")] = Path("attention.png"),
) -> None:
    """Draw where a model looks in the source while it writes each token."""
    from nmt.report.figures import heat_map
    from nmt.report.style import save_figure

    if output.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise NmtError(f"--output must end in .png, .svg or .pdf, not {output.name}.")
    found = load([folder], "linear", None, "auto", "auto").attention(sentence, target)
    if found is None:
        raise NmtError(f"{folder} has no attention to draw.")
    save_figure(heat_map(found.source, found.target, found.weights), output)
    print(output)
