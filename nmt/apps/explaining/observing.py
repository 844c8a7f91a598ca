"""Explains a sentence by translating it as `nmt translate` does, and watching the searches that this makes.

The engine is wrapped in one that gives each request a `BeamTrace`, which beam search fills in. All else, protection
included, runs unchanged. A reference plays no part in the search. It is scored afterwards, and looked up in the traces.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import exp
from statistics import fmean
from typing import NamedTuple

from nmt.apps.explaining.explanation import Candidate, Explanation, Fate, Output, Reference, Search, Step
from nmt.base.text import normalize
from nmt.console.errors import NmtError
from nmt.search.error_kinds import ErrorKind, error_kind
from nmt.search.forced import token_log_probabilities
from nmt.search.settings import SearchOptions
from nmt.search.trace import BeamTrace, Extension, TracedStep
from nmt.translation.engine import Engine, EngineWrapper, SentenceRequest
from nmt.translation.outputs import Result, Translation
from nmt.translation.references import reference_pairs
from nmt.translation.torch_engine import TorchEngine
from nmt.translation.translator import Translator

Path = list[Extension]  # an output after each of its tokens, up to the end token


class Attempt(NamedTuple):
    """One request to the engine, with the steps of its search and its best output."""

    request: SentenceRequest
    trace: BeamTrace
    output: Translation


class TracingEngine(EngineWrapper):
    """Has every request traced, and marks each output with its trace, which protection then passes on."""

    def __init__(self, inner: Engine) -> None:
        super().__init__(inner)
        self.attempts: list[Attempt] = []

    def translate(self, requests: Sequence[SentenceRequest], options: SearchOptions) -> list[Result]:
        traces = [BeamTrace() for _ in requests]
        traced = [replace(request, trace=trace) for request, trace in zip(requests, traces, strict=True)]
        results = []
        for request, trace, (outputs, notes) in zip(
            requests, traces, self.inner.translate(traced, options), strict=True
        ):
            if outputs:
                self.attempts.append(Attempt(request, trace, outputs[0]))
            results.append(Result([replace(output, traces=(trace,)) for output in outputs], notes))
        return results


def explain(engine: TorchEngine, options: SearchOptions, sentence: str, reference: str | None = None) -> Explanation:
    """Translates a sentence by beam search, and returns how that went. With a reference, it names the kind of error."""
    tracing = TracingEngine(engine)
    [([translation, *_], notes)] = Translator(tracing).assemble(options).translate([sentence])
    for note in notes:
        if note.kind == "refused":
            raise NmtError(f"The sentence {note.text}.")

    attempts = tracing.attempts
    used = [attempt for attempt in attempts if attempt.trace in translation.traces]
    paths, error = {}, None
    if reference is not None:
        paths = _reference_paths(engine, options, sentence, reference, attempts, used)
        error = _error(translation.text, reference, attempts, paths)
    is_unchanged = (
        len(attempts) == 1
        and attempts[0].request.constraints is None
        and (attempts[0].request.text, attempts[0].output.text) == (normalize(sentence), translation.text)
    )
    return Explanation(
        source=sentence,
        translation=translation.text,
        beam=options.beam,
        length=options.length,
        alpha=options.alpha_for(engine.fitted_alpha),
        changed_by_protection=options.protect and not is_unchanged,
        warnings=[f"The sentence {note.text}." for note in notes],
        searches=[_describe(engine, attempt, attempt in used, paths.get(attempt.trace)) for attempt in attempts],
        reference=reference,
        error=error,
    )


def _reference_paths(
    engine: TorchEngine,
    options: SearchOptions,
    sentence: str,
    reference: str,
    attempts: Sequence[Attempt],
    used: Sequence[Attempt],
) -> dict[BeamTrace, Path]:
    """Returns the scored reference for each search that could have written a part of it, or nothing if none could."""
    [parts] = reference_pairs(engine, options, [sentence], [reference])
    forced = engine.force([part.request.text for part in parts], [part.target for part in parts], options)
    if any(output.cut_off for output in forced):
        return {}

    paths: dict[BeamTrace, Path] = {}
    for (request, target), output in zip(parts, forced, strict=True):
        # Scores can be compared only for the same source, which a retry may have changed.
        comparable = [
            attempt
            for attempt in (*used, *attempts)
            if (attempt.request.text, attempt.request.constraints) == (request.text, request.constraints)
            and attempt.trace not in paths
        ]
        if not comparable:
            return {}
        attempt = comparable[0]
        if target == attempt.output.text:  # the model may have cut the same text into other tokens
            paths[attempt.trace] = _ended_paths(attempt.trace)[0]
            continue
        [scored] = engine.score([request.text], [target], batch_size=1)
        tokens, log_probs = (*output.tokens, engine.vocab.special.end), scored.token_log_probabilities
        path = [Extension(tokens[: n + 1], log_probs[n], sum(log_probs[: n + 1])) for n in range(len(tokens))]
        paths[attempt.trace] = [*path[:-1], path[-1]._replace(score=output.score)]
    return paths


def _error(translation: str, reference: str, attempts: Sequence[Attempt], paths: dict[BeamTrace, Path]) -> ErrorKind:
    """Returns the kind of error. A line's score is the mean of its sentences', as in a report."""
    translation, reference = normalize(translation), normalize(reference)
    if not paths:  # no output could become the reference, so no search could find it
        return error_kind(translation, reference, 0.0, float("-inf"))
    found = fmean(attempt.output.score or 0.0 for attempt in attempts if attempt.trace in paths)
    return error_kind(translation, reference, found, fmean(path[-1].score or 0.0 for path in paths.values()))


def _ended_paths(trace: BeamTrace) -> list[Path]:
    """Returns the outputs that ended in the beam, the best score first."""
    kept = {extension.tokens: extension for step in trace.steps for extension in step.kept}
    ended = sorted((last for last in kept.values() if last.score is not None), key=lambda last: -(last.score or 0.0))
    return [[kept[last.tokens[: n + 1]] for n in range(len(last.tokens))] for last in ended]


def _describe(engine: TorchEngine, attempt: Attempt, used: bool, reference: Path | None) -> Search:
    """Turns a trace of token ids into text, and adds what the model shows of the search's output."""
    request, trace, output = attempt
    ended = _ended_paths(trace)
    [source], target = engine.vocab.encode([request.text]), list(ended[0][-1].tokens[:-1])
    members = engine.members if len(engine.members) > 1 else []
    member_log_probs = [token_log_probabilities(member, [source], [target], 1, engine.device)[0] for member in members]

    steps, followed = list(trace.steps), None
    if reference:
        fate, number = _fate(reference, trace, ended[0])
        followed = Reference(_output(engine, reference), fate, number)
        kept, dropped = steps[number - 1]
        lost = reference[number - 1]
        if fate == "dropped" and all(extension.tokens != lost.tokens for extension in dropped):
            steps[number - 1] = TracedStep(kept, [*dropped, lost])  # it is shown, however improbable it is
    return Search(
        source=request.text,
        required=[item.spellings[0] for item in request.constraints.items] if request.constraints else [],
        used=used,
        cut_off=output.cut_off,
        steps=_tree(engine, steps, ended[0], reference or []),
        ended=[_output(engine, path) for path in ended],
        member_probabilities=[[exp(log_prob) for log_prob in row] for row in member_log_probs],
        attention=engine.attention_of_tokens(source, target),
        reference=followed,
    )


def _fate(reference: Path, trace: BeamTrace, chosen: Path) -> tuple[Fate, int]:
    """Returns what became of the reference, and at which step."""
    for number, (prefix, step) in enumerate(zip(reference, trace.steps, strict=False), 1):
        if all(extension.tokens != prefix.tokens for extension in step.kept):
            return "dropped", number
    if len(reference) > len(trace.steps):
        return "open", len(trace.steps)
    return "chosen" if reference[-1].tokens == chosen[-1].tokens else "outscored", len(reference)


def _tree(engine: TorchEngine, steps: Sequence[TracedStep], chosen: Path, reference: Path) -> list[Step]:
    """Returns the steps, with each candidate linked to the output that it extends."""
    pieces = engine.vocab.pieces
    in_chosen, in_reference = {prefix.tokens for prefix in chosen}, {prefix.tokens for prefix in reference}
    places: dict[tuple[int, ...], int] = {}  # of each kept output in its step

    def candidates(extensions: Sequence[Extension]) -> list[Candidate]:
        return [
            Candidate(
                token=pieces[extension.tokens[-1]],
                text=_text(engine, extension),
                parent=places.get(extension.tokens[:-1]),
                probability=exp(extension.token_log_probability),
                log_probability=extension.log_probability,
                score=extension.score,
                chosen=extension.tokens in in_chosen,
                in_reference=extension.tokens in in_reference,
            )
            for extension in extensions
        ]

    tree = []
    for number, step in enumerate(steps, 1):
        kept, dropped = (sorted(extensions, key=lambda extension: -extension.log_probability) for extensions in step)
        tree.append(Step(number, candidates(kept), candidates(dropped)))
        places = {extension.tokens: place for place, extension in enumerate(kept)}
    return tree


def _output(engine: TorchEngine, path: Path) -> Output:
    last, pieces = path[-1], engine.vocab.pieces
    probabilities = [exp(prefix.token_log_probability) for prefix in path]
    tokens = [pieces[token] for token in last.tokens]
    return Output(_text(engine, last), tokens, probabilities, last.log_probability, last.score or 0.0)


def _text(engine: TorchEngine, extension: Extension) -> str:
    return engine.vocab.decode(extension.tokens if extension.score is None else extension.tokens[:-1])
