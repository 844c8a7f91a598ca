"""Tiny models of each family, with tokenisers in their real formats, built from nothing but their configurations."""

import io
import json
import random
from importlib import import_module

import sentencepiece
import torch
import transformers as hf
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from nmt.backends.hub.model import open_hub
from nmt.backends.hub.settings import HubSettings
from nmt.base.text import Languages
from nmt.models.padding import pad
from nmt.training.likelihood import Batch, Likelihood

EN_DE = Languages("en", "de")
SOURCES = ["the red cat sees a dog", "a dog", "the small house and the old man sleep in a green garden", "no"]
TARGETS = ["die rote katze sieht einen hund", "ein hund", "das haus und der alte mann im garten", "nein"]
FAMILIES = ["marian", "marian-many", "t5", "t5-gated", "mt5", "mbart", "mbart50", "m2m100", "nllb"]
T5S = ("t5", "t5-gated", "mt5")
T5_PREFIX = "translate English to German: "
BART = {
    "d_model": 16,
    "encoder_layers": 2,
    "decoder_layers": 2,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 24,
    "decoder_ffn_dim": 24,
    "max_position_embeddings": 128,
    "scale_embedding": True,
    "init_std": 0.3,
    "forced_eos_token_id": None,
}


def _splitter(lines, path=None):
    generator, words = random.Random(0), " ".join(lines).split()
    text = [" ".join(generator.choices(words, k=5)) for _ in range(200)] + [
        T5_PREFIX + "abcdefghijklmnopqrstuvwxyz/_DEFP\"'-„"
    ]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(text),
        model_writer=(model := io.BytesIO()),
        vocab_size=70,
        hard_vocab_limit=False,
        character_coverage=1.0,
        num_threads=1,
        minloglevel=2,
    )
    if path:
        path.write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [(processor.id_to_piece(index), processor.get_score(index)) for index in range(3, len(processor))]


def _numbered(pieces):
    return {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}


def _tokenizer(family, folder):
    fairseq = ["<s>", "<pad>", "</s>", "<unk>"]
    scored = _splitter(SOURCES + TARGETS, folder / "both.spm")
    rules = ModelProto.FromString((folder / "both.spm").read_bytes()).normalizer_spec.precompiled_charsmap
    normalizing = {"_spm_precompiled_charsmap": rules}  # as the real ones are: by NFKC, and more
    if family.startswith("marian"):
        pieces = [*_splitter(SOURCES, folder / "source.spm"), *_splitter(TARGETS, folder / "target.spm")]
        many = [">>fra<<", ">>deu<<", ">>cmn_Hans<<", ">>cmn_Hant<<"] if family == "marian-many" else []
        vocab = _numbered(["</s>", "<unk>", *many, *(piece for piece, _ in pieces), "<pad>"])
        (folder / "vocab.json").write_text(json.dumps(vocab))
        files = (str(folder / name) for name in ("source.spm", "target.spm", "vocab.json"))
        return hf.MarianTokenizer(*files, source_lang="en", target_lang="mul" if many else "de")
    if family in T5S:
        return hf.T5Tokenizer(
            vocab=[("<pad>", 0.0), ("</s>", 0.0), ("<unk>", 0.0), *scored], extra_ids=3, **normalizing
        )
    if family == "m2m100":
        (folder / "vocab.json").write_text(json.dumps(_numbered(fairseq + [piece for piece, _ in scored])))
        tokenizer = hf.M2M100Tokenizer(str(folder / "vocab.json"), str(folder / "both.spm"))
        tokenizer.add_special_tokens(
            {"extra_special_tokens": list(tokenizer.lang_token_to_id)}
        )  # as the real one's are
        return tokenizer
    if family == "nllb":
        letters = sorted({letter for piece, _ in scored for letter in piece})
        merges = [("▁", "d"), ("e", "n"), ("h", "e"), ("▁", "t"), ("▁t", "he")]
        return hf.NllbTokenizer(
            vocab=_numbered(fairseq + letters + [a + b for a, b in merges]), merges=merges, **normalizing
        )
    kind = hf.MBartTokenizer if family == "mbart" else hf.MBart50Tokenizer
    codes = import_module(kind.__module__).FAIRSEQ_LANGUAGE_CODES
    return kind(
        vocab=[*((piece, 0.0) for piece in fairseq), *scored, *((code, 0.0) for code in [*codes, "<mask>"])],
        **normalizing,
    )


def _config(family, tokenizer):
    size = len(tokenizer) + (8 if family == "m2m100" else 2)  # as in the real ones, some rows have no token
    if family.startswith("marian"):
        padding = tokenizer.pad_token_id
        return hf.MarianConfig(
            vocab_size=len(tokenizer),
            pad_token_id=padding,
            decoder_start_token_id=padding,
            eos_token_id=0,
            activation_function="swish",
            **BART,
        )
    if family in T5S:
        gated = {} if family == "t5" else {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
        tasks = {"translation_en_to_de": {"prefix": T5_PREFIX}}
        return (hf.MT5Config if family == "mt5" else hf.T5Config)(
            vocab_size=size,
            d_model=16,
            d_kv=6,
            d_ff=24,
            num_layers=3,
            num_decoder_layers=2,
            num_heads=2,
            decoder_start_token_id=0,
            task_specific_params=tasks,
            **gated,
        )
    if family.startswith("mbart"):
        return hf.MBartConfig(vocab_size=size, decoder_start_token_id=2 if family == "mbart50" else None, **BART)
    return hf.M2M100Config(vocab_size=size, **BART)


def build(family, folder):
    """Write a `transformers` folder with random weights."""
    (scratch := folder.with_name(f"{folder.name}-parts")).mkdir(parents=True)
    tokenizer = _tokenizer(family, scratch)
    torch.manual_seed(0)
    model = hf.AutoModelForSeq2SeqLM.from_config(_config(family, tokenizer))
    if family == "t5-gated":  # as T5 1.1, whose output layer is its own
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight))
    with torch.no_grad():  # biases start at zero and gains at one, which would hide a mix-up
        for name, weight in model.state_dict().items():
            if weight.ndim == 1 or name.endswith(("final_logits_bias", "relative_attention_bias.weight")):
                weight.add_(0.3 * torch.randn_like(weight))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def opened(folder, languages=EN_DE, to_train=False, **keys):
    return open_hub(HubSettings(hub=str(folder), **keys), [languages] if languages else [], to_train)


def batch_of(model, sources=SOURCES, targets=TARGETS):
    vocab = model.vocab
    return Batch(
        *(
            pad(rows, vocab.special, torch.device("cpu"))
            for rows in (vocab.encode(sources), vocab.encode_targets(targets))
        )
    )


def likelihood(model, dtype=torch.float32):
    return Likelihood(model.network, dtype, frames=[model.direction.frame])


def tune(model, steps=3, rate=0.01):
    optimizer = torch.optim.Adam(model.network.trainable().values(), rate)
    for _ in range(steps):
        likelihood(model).train()(batch_of(model)).backward()
        assert all(weight.grad is not None for weight in model.network.trainable().values())
        optimizer.step()
        optimizer.zero_grad()
    model.network.eval()


def memorize(model, sources=SOURCES, targets=TARGETS):
    """A model that is half trained runs on to its limit or writes bare spaces, and which it does depends on the CPU."""
    optimizer, loss = (
        torch.optim.Adam(model.network.trainable().values(), 0.01),
        likelihood(model),
    )
    for _ in range(500):
        optimizer.zero_grad()
        if (
            summed := loss(batch_of(model, sources, targets))
        ) < 0.6:  # below ln 2, so each right token is the most probable
            return
        summed.backward()
        torch.nn.utils.clip_grad_norm_(model.network.parameters(), 1.0)
        optimizer.step()
    raise AssertionError("it did not learn its pairs")


class Original:
    """A folder as plain `transformers` runs it from English to German, following each family's documentation."""

    def __init__(self, family, folder):
        self.model = hf.AutoModelForSeq2SeqLM.from_pretrained(folder).eval()
        codes = {
            "mbart": ("en_XX", "de_DE"),
            "mbart50": ("en_XX", "de_DE"),
            "m2m100": ("en", "de"),
            "nllb": ("eng_Latn", "deu_Latn"),
        }
        languages = dict(zip(("src_lang", "tgt_lang"), codes.get(family, ()), strict=False))
        self.tokenizer = hf.AutoTokenizer.from_pretrained(folder, **languages)
        self.prefix = T5_PREFIX if family in T5S else ">>deu<< " if family == "marian-many" else ""
        self.generation = {}
        if languages:
            token = self.tokenizer.convert_tokens_to_ids("__de__" if family == "m2m100" else languages["tgt_lang"])
            self.generation = {"decoder_start_token_id" if family == "mbart" else "forced_bos_token_id": token}
        self.forced = int("forced_bos_token_id" in self.generation)

    @torch.no_grad()
    def scores(self, source, target):
        """The log-probability of each token of the target, and of its end."""
        batch = self.tokenizer(self.prefix + source, text_target=target, return_tensors="pt")
        labels = batch["labels"][0].tolist()
        log_probs = self.model(**batch).logits[0].log_softmax(-1)
        return [
            float(log_probs[place, labels[place]])
            for place in range(self.forced, labels.index(self.tokenizer.eos_token_id) + 1)
        ]

    def generate(self, source):
        """Greedy search's tokens, with the end token."""
        inputs = self.tokenizer(self.prefix + source, return_tensors="pt")
        output = self.model.generate(**inputs, **self.generation, num_beams=1, do_sample=False, max_new_tokens=99)
        return output[0, 1 + self.forced :].tolist()
