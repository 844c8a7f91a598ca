"""Tells each family of Hub models what to translate into what.

For English to German, the families expect:

    Marian, one pair     nothing
    Marian, several      a token before the source: >>deu<<
    T5                   a prefix before the source: "translate English to German: "
    mBART, M2M100, NLLB  a token beside the source, eng_Latn, and one that starts the output, deu_Latn

`with_marks` works out these marks from the languages, and `frame` turns them into tokens. The rest of this module finds
out which directions a model has learnt, and refuses a request that it would answer in the wrong language.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from babel import Locale

from nmt.backends.hub.language_tokens import SIDES, language_tokens, macrolanguage, nearest_tokens, new_token
from nmt.backends.hub.record import Task, read_record
from nmt.backends.hub.settings import HubSettings
from nmt.base.files import read_json
from nmt.base.languages import NOT_LANGUAGES, base_language, parse_tag, script_of
from nmt.base.text import Languages, in_words
from nmt.console.errors import NmtError
from nmt.models.config import CONFIG_FILE, damaged
from nmt.models.direction_matching import UNKNOWN_LANGUAGE, best_fitting, can_translate, refuse_to_guess
from nmt.models.directions import Frame

FIXED_LANGUAGES = ("M2M100Tokenizer", "MBart50Tokenizer")  # tokenisers whose languages are listed in their code
NAME_THE_LANGUAGES = "Name the languages with --source-language and --target-language"


def standard_tag(tag: str) -> str:
    """Returns the usual tag for a model's name of a language: `ru` for `rus_Cyrl`. A group's name stays as it is."""
    language = parse_tag(tag)
    return str(language.simplify_script()) if language else tag


def learnt_directions(folder: Path, prefix: str | None) -> list[Languages]:
    """Returns what a `transformers` folder translates with this prefix, by its JSON files; empty if they do not say."""

    def has_the_prefix(own: str | None) -> bool:
        return prefix is None or prefix.strip() == (own or "").strip()

    t5_prefixes = _t5_prefixes(_read_if_there(folder / CONFIG_FILE).get("task_specific_params"))
    of_t5 = [Languages(*pair) for pair, own in t5_prefixes.items() if has_the_prefix(own)]
    record = read_record(folder)
    tuned_in = record.tasks if record else []
    # A model with a target token is not limited to what nmt tuned it in: another token gives another language.
    if tuned_in and not tuned_in[0].settings.target_token:
        ours = [
            replace(task.languages, pretokenized=False) for task in tuned_in if has_the_prefix(task.settings.prefix)
        ]
        return list(dict.fromkeys([*ours, *of_t5]))
    tokenizer = _read_if_there(folder / "tokenizer_config.json")  # Marian's names its languages
    source, target = (_one_language(tokenizer.get(f"{side}_lang") or "") for side in SIDES)
    if source == target == UNKNOWN_LANGUAGE:
        return of_t5
    if tuned_in and source != UNKNOWN_LANGUAGE:
        return list(dict.fromkeys(Languages(task.languages.source, target) for task in tuned_in))
    return [Languages(source, target)]


def nearest_task(name: str, tasks: Sequence[Task], asked: Languages) -> Task | None:
    """Returns the task, of those that a folder was tuned in, whose prefix and tokens a request is to start from.

    That is one that fits both languages, or else one language, or else the first. If the request leaves open a language
    in which the tasks differ, the user must choose.
    """
    by_direction = {task.languages: task for task in tasks}
    known = list(by_direction)
    fitting = best_fitting(known, asked)
    if asked.target == UNKNOWN_LANGUAGE:
        refuse_to_guess(name, fitting or known)
    if asked.source == UNKNOWN_LANGUAGE and len({direction.source for direction in fitting or known}) > 1:
        raise NmtError(f"{name} translates {in_words(known)}. Choose with --source-language too.")
    same_target = best_fitting(known, replace(asked, source=UNKNOWN_LANGUAGE))
    same_source = best_fitting(known, replace(asked, target=UNKNOWN_LANGUAGE))
    candidates = fitting or same_target or same_source or known
    return by_direction[candidates[0]] if candidates else None


def refuse_other_languages(folder: Path, settings: HubSettings, wanted: Languages) -> None:
    """Stops if the model's files say that it has not learnt this direction."""
    learnt = learnt_directions(folder, settings.prefix)
    if not can_translate(learnt, wanted):
        raise NmtError(f"{settings.hub} translates {in_words(learnt)}. It needs fine-tuning to translate {wanted}.")


def refuse_other_tokens(settings: HubSettings, wanted: Languages, tokenizer: Any, task: Task | None) -> None:
    """Stops if a language token in `settings` was taught to mean another language or script than the wanted one.

    A token means what the model's makers taught it, or what it was tuned for in `task`. So `__zh__` writes Simplified
    Chinese, also when it is the nearest token to `zh-TW`.
    """
    tags = language_tokens(tokenizer)
    for side in SIDES:
        token, language = getattr(settings, f"{side}_token"), getattr(wanted, side)
        meaning = tags.get(token, UNKNOWN_LANGUAGE)
        if task and token == getattr(task.settings, f"{side}_token"):
            meaning = getattr(task.languages, side)
        taught, asked = parse_tag(meaning), parse_tag(language)
        if not (token and taught and asked):
            continue
        asks_for_a_script = side == "target" and (asked.script or asked.territory) and asked != taught
        other_script = asks_for_a_script and script_of(meaning) != script_of(language)
        if other_script or macrolanguage(meaning) != macrolanguage(language):
            raise NmtError(
                f"For {settings.hub}, {token} is {taught.simplify_script()}, in the script {script_of(meaning)}. "
                f"It needs fine-tuning to have {language} as its {side}."
            )


def _one_language(stated: str) -> str:
    """Returns the language that a Marian model states, or `UNKNOWN_LANGUAGE` if that is a group of languages.

    Groups look like `mul`, `gmw`, `ROMANCE` and `de+nl`. `sh` stands for the several forms of Serbo-Croatian.
    """
    single = re.fullmatch("[a-z]{2,3}", stated) and len(base_language(stated)) == 2 and stated not in ("sh", "hbs")
    return stated if single else UNKNOWN_LANGUAGE


def _read_if_there(path: Path) -> dict[str, Any]:
    """Returns the content of a JSON file that a model may lack."""
    try:
        return dict(read_json(path)) if path.exists() else {}
    except (ValueError, TypeError):
        raise damaged(path) from None


def stated_languages(settings: HubSettings, languages: Languages, tokenizer: Any, config: Any) -> Languages:
    """Returns `languages`, with those that nobody named taken from the tokens, the prefix or the model's own files."""
    tags = language_tokens(tokenizer)
    by_tokens = [standard_tag(tags.get(token or "", "")) for token in (settings.source_token, settings.target_token)]
    prefixes = _t5_prefixes(getattr(config, "task_specific_params", None))
    by_prefix = [pair for pair, prefix in prefixes.items() if prefix.strip() == (settings.prefix or "").strip()]
    by_marian = [standard_tag(getattr(tokenizer, f"{side}_lang", None) or "") for side in SIDES]
    # Each clue is a source and a target, either of which may be empty or unknown. The first that names one counts.
    clues = [(languages.source, languages.target), by_tokens, *by_prefix, by_marian]

    def first_named(choices: Sequence[str]) -> str:
        return next((tag for tag in choices if tag and tag != UNKNOWN_LANGUAGE), UNKNOWN_LANGUAGE)

    sources, targets = zip(*clues, strict=True)
    return replace(languages, source=first_named(sources), target=first_named(targets))


def with_marks(settings: HubSettings, languages: Languages, tokenizer: Any, config: Any, may_add: bool) -> HubSettings:
    """Returns `settings` with the prefix and the language tokens that the model needs.

    With `may_add`, a language that it lacks gets the name of a new token.
    """
    tags = language_tokens(tokenizer)
    marks_both = hasattr(tokenizer, "set_src_lang_special_tokens")
    # Marian and MADLAD-400 name only the target, at the head of the source. A prefix may do that instead.
    marks_target = marks_both or (len(tags) > 1 and settings.prefix is None)
    found: dict[str, str | None] = {"prefix": settings.prefix}
    for side, needed in (("source", marks_both), ("target", marks_target)):
        given, language = getattr(settings, f"{side}_token"), getattr(languages, side)
        if given and not (tags and (marks_both or side == "target")):
            raise NmtError(f"{side}_token is {given}, but {settings.hub} takes no token for its {side} language.")
        if given or needed:
            wanted = given or language
            if may_add and wanted not in NOT_LANGUAGES and wanted not in tags and not nearest_tokens(wanted, tags):
                found[f"{side}_token"] = new_token(wanted, tokenizer)
            else:
                found[f"{side}_token"] = _choose_token(settings.hub, side, wanted, tags)
    if settings.prefix is None and config.model_type in ("t5", "mt5") and not found.get("target_token"):
        found["prefix"] = _task_prefix(settings.hub, languages, config)
    return settings.model_copy(update=found)


def told_apart(tasks: Sequence[Task], to_train: bool) -> list[Task]:
    """Returns the tasks, with a prefix that names the target wherever two targets would have the same marks.

    Only training can teach a model such a prefix, so without `to_train` that is an error.
    """

    def marks(task: Task) -> tuple[str | None, str]:
        return task.settings.target_token, (task.settings.prefix or "").strip()

    def distinct(task: Task) -> Task:
        targets = {other.languages.target for other in tasks if marks(other) == marks(task)}
        if len(targets) == 1:
            return task
        if not to_train:
            alike = " and ".join(sorted(targets))
            raise NmtError(f"{task.settings.hub} would write the same for {alike}. It needs fine-tuning to have both.")
        _, old_prefix = marks(task)
        prefix = f"{old_prefix} {task.languages.target}: ".lstrip()
        return task.model_copy(update={"settings": task.settings.model_copy(update={"prefix": prefix})})

    return [distinct(task) for task in tasks]


def frame(settings: HubSettings, tokenizer: Any, model: Any) -> Frame:
    """Turns the marks that `with_marks` found into the tokens around the source, and those that start the output.

    It also sets the tokeniser's source language, which is saved with it.
    """
    generation = model.generation_config
    start = generation.decoder_start_token_id
    if start is None:
        start = getattr(model.config, "decoder_start_token_id", None)

    if not settings.source_token:  # Marian and T5: all marks stand before the source
        text = " ".join(filter(None, (settings.target_token, settings.prefix))).strip()
        forced = [] if generation.forced_bos_token_id is None else [generation.forced_bos_token_id]
        return Frame(_ids(tokenizer, text), [], [tokenizer.pad_token_id if start is None else start, *forced])

    code = settings.source_token.strip("_")  # M2M100 wants `de` for `__de__`
    # A tokeniser with a fixed list of languages would not open again if it were saved with another.
    if type(tokenizer).__name__ not in FIXED_LANGUAGES or code in tokenizer.lang_code_to_id:
        tokenizer.src_lang = code
    source, target = tokenizer.convert_tokens_to_ids([settings.source_token, settings.target_token])
    # The tokens of an empty text show whether the language stands before the source or after its end token.
    around = [token if token == tokenizer.eos_token_id else source for token in tokenizer("")["input_ids"]]
    end = around.index(tokenizer.eos_token_id)
    before, after = around[:end] + _ids(tokenizer, (settings.prefix or "").strip()), around[end + 1 :]
    if type(tokenizer).__name__ == "MBartTokenizer":  # the first mBART starts from the target's token
        return Frame(before, after, [target])
    return Frame(before, after, [tokenizer.eos_token_id if start is None else start, target])


def _ids(tokenizer: Any, text: str) -> list[int]:
    """Returns the tokens of a prefix."""
    ids = tokenizer(text, add_special_tokens=False)["input_ids"] if text else []
    if tokenizer.unk_token_id in ids:
        raise NmtError(f"The model's vocabulary cannot spell the prefix {text!r}.")
    return ids


def _choose_token(name: str, side: str, wanted: str, tags: dict[str, str]) -> str:
    """Returns the one token for a language, given by its tag or as the token itself, or else lists the choices."""
    if wanted in tags:
        return wanted
    if wanted == UNKNOWN_LANGUAGE:
        raise NmtError(f"{name} knows many languages. {NAME_THE_LANGUAGES}.")
    best = nearest_tokens(wanted, tags)
    choices = f"one of these as {side}_token, or as --{side}-language: {' '.join(best or tags)}"
    if not best:
        advice = "Give" if wanted in NOT_LANGUAGES else "Fine-tune it, which adds one, or give"
        raise NmtError(f"{name} has no token for the language {wanted}. {advice} {choices}")
    if len(best) > 1:
        raise NmtError(f"{name} has several tokens for the language {wanted}. Give {choices}")
    return best[0]


def _t5_prefixes(task_specific_params: dict[str, Any] | None) -> dict[tuple[str, str], str]:
    """Returns the prefix for each pair of languages that a T5 says it has learnt."""
    return {
        (match[1], match[2]): task["prefix"]
        for name, task in (task_specific_params or {}).items()
        if (match := re.fullmatch(r"translation_(\w+)_to_(\w+)", name)) and "prefix" in task
    }


def _task_prefix(name: str, languages: Languages, config: Any) -> str:
    """Returns the prefix that tells a T5 to translate: the one that it has learnt, or else one of the same form."""
    pair = base_language(languages.source), base_language(languages.target)
    if UNKNOWN_LANGUAGE in pair:
        raise NmtError(
            f"{name} must be told its task. {NAME_THE_LANGUAGES}, or give "
            "--prefix 'translate English to German: ' or the like (--prefix '' for none)."
        )
    if pair in (tasks := _t5_prefixes(getattr(config, "task_specific_params", None))):
        return tasks[pair]
    return "translate {} to {}: ".format(*(Locale("en").languages.get(tag, tag) for tag in pair))
