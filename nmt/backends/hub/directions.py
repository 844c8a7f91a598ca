"""How each family of models is told what to translate into what."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from babel import Locale

from nmt.backends.hub.language_tokens import language_tokens, macrolanguage, nearest_tokens, new_token
from nmt.backends.hub.record import Task, read_record
from nmt.backends.hub.settings import HubSettings
from nmt.base.files import read_json
from nmt.base.languages import NOT_LANGUAGES, base_language, parse_tag, script_of
from nmt.base.text import Languages, in_words
from nmt.console.errors import NmtError
from nmt.models.config import CONFIG_FILE, damaged
from nmt.models.direction_matching import UNKNOWN_LANGUAGE, best_fitting, can_translate, refuse_to_guess
from nmt.models.directions import Frame

FIXED_LANGUAGES = ("M2M100Tokenizer", "MBart50Tokenizer")
NAME_THE_LANGUAGES = "Name the languages with --source-language and --target-language"


def standard_tag(tag: str) -> str:
    """A model's name for a language as catalogues write it: `ru` for `rus_Cyrl`. A group's name stays."""
    language = parse_tag(tag)
    return str(language.simplify_script()) if language else tag


def learnt_directions(folder: Path, prefix: str | None) -> list[Languages]:
    """What a `transformers` folder translates with this prefix, by its JSON files; empty if they do not say."""
    tasks = _tasks(_description(folder / CONFIG_FILE).get("task_specific_params"))
    learnt = [Languages(*pair) for pair, own in tasks.items() if prefix is None or prefix.strip() == own.strip()]
    ours = record.tasks if (record := read_record(folder)) else []
    if ours and not ours[0].settings.target_token:  # with another token, it would translate into another language
        as_made = (each for each in ours if prefix is None or prefix.strip() == (each.settings.prefix or "").strip())
        return list(dict.fromkeys([*(replace(each.languages, pretokenized=False) for each in as_made), *learnt]))
    tokenizer = _description(folder / "tokenizer_config.json")
    source, target = (_one_language(tokenizer.get(f"{side}_lang") or "") for side in ("source", "target"))
    if source == target == UNKNOWN_LANGUAGE:
        return learnt
    sources = [each.languages.source for each in ours] if ours and source != UNKNOWN_LANGUAGE else [source]
    return [Languages(each, target) for each in dict.fromkeys(sources)]


def nearest_task(name: str, tasks: Sequence[Task], asked: Languages) -> Task | None:
    """The direction, of those that a folder was tuned in, whose prefix and tokens it is to keep."""
    known = {each.languages: each for each in tasks}
    if asked.target == UNKNOWN_LANGUAGE:
        refuse_to_guess(name, best_fitting(list(known), asked) or list(known))
    fitting = best_fitting(list(known), asked)
    if asked.source == UNKNOWN_LANGUAGE and len({each.source for each in fitting or known}) > 1:
        raise NmtError(f"{name} translates {in_words(known)}. Choose with --source-language too.")
    sides = replace(asked, source=UNKNOWN_LANGUAGE), replace(asked, target=UNKNOWN_LANGUAGE)
    partly = [each for side in sides for each in best_fitting(list(known), side)]
    return next((known[each] for each in (*fitting, *partly, *known)), None)


def refuse_other_languages(folder: Path, settings: HubSettings, wanted: Languages) -> None:
    if not can_translate(learnt := learnt_directions(folder, settings.prefix), wanted):
        raise NmtError(f"{settings.hub} translates {in_words(learnt)}. It needs fine-tuning to translate {wanted}.")


def refuse_other_tokens(settings: HubSettings, wanted: Languages, tokenizer: Any, task: Task | None) -> None:
    """Untuned, a token of `directed` settings means what its makers taught it: `__zh__` writes Simplified Chinese."""
    tags = language_tokens(tokenizer)
    for side in ("source", "target"):
        token, language = getattr(settings, f"{side}_token"), getattr(wanted, side)
        known = tags.get(token, UNKNOWN_LANGUAGE)
        if task and token == getattr(task.settings, f"{side}_token"):
            known = getattr(task.languages, side)
        if not (token and (taught := parse_tag(known)) and (asked := parse_tag(language))):
            continue
        names_script = side == "target" and (asked.script or asked.territory) and asked != taught
        if macrolanguage(known) != macrolanguage(language) or (
            names_script and script_of(known) != script_of(language)
        ):
            raise NmtError(
                f"For {settings.hub}, {token} is {taught.simplify_script()}, in the script {script_of(known)}. "
                f"It needs fine-tuning to have {language} as its {side}."
            )


def _one_language(stated: str) -> str:
    """Marian also names groups: `mul`, `gmw`, `ROMANCE`, `de+nl`, and `sh` for Serbo-Croatian's several."""
    single = re.fullmatch("[a-z]{2,3}", stated) and len(base_language(stated)) == 2 and stated not in ("sh", "hbs")
    return stated if single else UNKNOWN_LANGUAGE


def _description(path: Path) -> dict[str, Any]:
    try:
        return dict(read_json(path)) if path.exists() else {}
    except (ValueError, TypeError):
        raise damaged(path) from None


def stated_languages(settings: HubSettings, languages: Languages, tokenizer: Any, config: Any) -> Languages:
    """`languages`, with those that nobody named taken from the model, its prefix or its tokens."""
    own = [standard_tag(getattr(tokenizer, f"{side}_lang", None) or "") for side in ("source", "target")]  # Marian's
    tags = language_tokens(tokenizer)
    named = [standard_tag(tags.get(token or "", "")) for token in (settings.source_token, settings.target_token)]
    prefixes = _tasks(getattr(config, "task_specific_params", None))
    tasks = [pair for pair, prefix in prefixes.items() if prefix.strip() == (settings.prefix or "").strip()]
    source, target = (
        next((tag for tag in choices if tag and tag != UNKNOWN_LANGUAGE), UNKNOWN_LANGUAGE)
        for choices in zip((languages.source, languages.target), named, *tasks, own, strict=True)
    )
    return replace(languages, source=source, target=target)


def directed(settings: HubSettings, languages: Languages, tokenizer: Any, config: Any, may_add: bool) -> HubSettings:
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
    """Where a model's own marks would be the same for two targets, it learns a prefix that names each."""

    def marks(task: Task) -> tuple[str | None, str]:
        return task.settings.target_token, (task.settings.prefix or "").strip()

    def own(task: Task) -> Task:
        if len(targets := {each.languages.target for each in tasks if marks(each) == marks(task)}) == 1:
            return task
        if not to_train:
            alike = " and ".join(sorted(targets))
            raise NmtError(f"{task.settings.hub} would write the same for {alike}. It needs fine-tuning to have both.")
        prefix = f"{marks(task)[1]} {task.languages.target}: ".lstrip()
        return task.model_copy(update={"settings": task.settings.model_copy(update={"prefix": prefix})})

    return list(map(own, tasks))


def frame(settings: HubSettings, tokenizer: Any, model: Any) -> Frame:
    """For `directed` settings."""
    generation = model.generation_config
    starts = generation.decoder_start_token_id, getattr(model.config, "decoder_start_token_id", None)
    start = next((token for token in starts if token is not None), None)
    if not settings.source_token:
        text = " ".join(filter(None, (settings.target_token, settings.prefix))).strip()
        forced = [] if generation.forced_bos_token_id is None else [generation.forced_bos_token_id]
        return Frame(_ids(tokenizer, text), [], [tokenizer.pad_token_id if start is None else start, *forced])
    code = settings.source_token.strip("_")  # M2M100 wants `de` for `__de__`
    # This is saved with the tokeniser. Those with a fixed list of languages would not open again with another.
    if type(tokenizer).__name__ not in FIXED_LANGUAGES or code in tokenizer.lang_code_to_id:
        tokenizer.src_lang = code
    source, target = tokenizer.convert_tokens_to_ids([settings.source_token, settings.target_token])
    around = [token if token == tokenizer.eos_token_id else source for token in tokenizer("")["input_ids"]]
    end = around.index(tokenizer.eos_token_id)
    # The first mBART starts from the language's token. The others start from the end token, and are made to say it.
    lead = [] if type(tokenizer).__name__ == "MBartTokenizer" else [tokenizer.eos_token_id if start is None else start]
    return Frame(around[:end] + _ids(tokenizer, (settings.prefix or "").strip()), around[end + 1 :], [*lead, target])


def _ids(tokenizer: Any, text: str) -> list[int]:
    ids = tokenizer(text, add_special_tokens=False)["input_ids"] if text else []
    if tokenizer.unk_token_id in ids:
        raise NmtError(f"The model's vocabulary cannot spell the prefix {text!r}.")
    return ids


def _choose_token(name: str, side: str, wanted: str, tags: dict[str, str]) -> str:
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


def _tasks(task_specific_params: dict[str, Any] | None) -> dict[tuple[str, str], str]:
    """The prefix for each pair of languages that a T5 says it has learnt."""
    return {
        (match[1], match[2]): task["prefix"]
        for name, task in (task_specific_params or {}).items()
        if (match := re.fullmatch(r"translation_(\w+)_to_(\w+)", name)) and "prefix" in task
    }


def _task_prefix(name: str, languages: Languages, config: Any) -> str:
    pair = base_language(languages.source), base_language(languages.target)
    if UNKNOWN_LANGUAGE in pair:
        raise NmtError(
            f"{name} must be told its task. {NAME_THE_LANGUAGES}, or give "
            "--prefix 'translate English to German: ' or the like (--prefix '' for none)."
        )
    if pair in (tasks := _tasks(getattr(config, "task_specific_params", None))):
        return tasks[pair]
    return "translate {} to {}: ".format(*(Locale("en").languages.get(tag, tag) for tag in pair))
