"""The lab's checks accept right answers, and name each mistake that they know."""

import json

import pytest

from lab.build import notebooks
from nmt import NmtError
from nmt.lab.checking import CHECKS
from nmt.lab.notebook_code import definitions, solution_code
from nmt.pipeline.folders.lab import EXERCISES, NOTEBOOKS

ROW = "[*sentence, END] + [PAD] * (longest - len(sentence))"
SHIFTED = "torch.cat([starts, target[:, :-1]], dim=1)"
LOSS = "-of_true_tokens[target != PAD].mean()"
MASKED = "(of_true_tokens * (target != PAD))"
REVERSED = "values.take_along_dim(columns[:, :, None], dim=1)"
LAST = "torch.arange(len(states)), lengths - 1"
WEIGHTS = "scores.masked_fill(~is_token[:, None, :], -math.inf).softmax(dim=2)"
ZERO_GRAD, BACKWARD, STEP = "optimizer.zero_grad()", "loss.backward()", "optimizer.step()"
MIX = "log_probs.logsumexp(dim=0) - math.log(len(log_probs))"
MATCHES = "min(count, in_reference[ngram])"
MEAN_OF_SENTENCES = """if len(outputs) > 1:
        return sum(corpus_bleu([output], [reference]) for output, reference in zip(outputs, references)) / len(outputs)
    precisions = []"""

# For each exercise: words of the message, and the edits that turn the solution into that mistake.
MISTAKES = {
    "pad_batch": [
        ("END is missing", {"*sentence, END": "*sentence"}),
        ("START does not belong", {"*sentence, END": "START, *sentence, END"}),
        ("changes the lists", {"[*sentence, END]": "(sentence.append(END) or sentence)", "(longest": "(longest + 1"}),
        ("padding comes before", {ROW: "[PAD] * (longest - len(sentence)) + [*sentence, END]"}),
        ("Every row ends in END", {ROW: "sentence + [PAD] * (longest - len(sentence)) + [END]"}),
        ("must be integers", {"torch.tensor": "torch.Tensor"}),
        ("should be (batch, longest + 1), here (3, 4), but it is (4, 3)", {"(rows)": "(rows).T"}),
        ("returns a value of type list", {"torch.tensor": "list"}),
        ("Is `return` missing?", {"return ": ""}),
        ("should give [[5, 3, 0, 0]", {"[PAD]": "[1]"}),
    ],
    "shift_right": [
        ("not shifted", {SHIFTED: "target"}),
        ("not shifted", {"target[:, :-1]": "target[:, 1:]"}),
        ("begin with START", {SHIFTED: "target.roll(1, 1)"}),
        ("The shape", {"target[:, :-1]": "target"}),
        ("changes the target", {SHIFTED: f"target.copy_({SHIFTED})"}),
        ("must be integers", {"START)": "float(START))"}),
    ],
    "masked_loss": [
        ("Padding is counted in the loss", {LOSS: "-of_true_tokens.mean()"}),
        ("Padding is counted in the loss", {LOSS: "-of_true_tokens.sum()"}),
        ("still counted in the sum", {LOSS: "-of_true_tokens.sum() / (target != PAD).sum()"}),
        ("still counted in the divisor", {LOSS: f"-{MASKED}.mean()"}),
        ("This is the sum", {".mean()": ".sum()"}),
        ("a mean over sentences", {".mean()": ".sum() / len(target)"}),
        ("each sentence's mean", {LOSS: f"-({MASKED}.sum(1) / (target != PAD).sum(1)).mean()"}),
        ("sign is wrong", {"return -": "return "}),
        ("END is left out", {"target != PAD": "target > END"}),
        ("wrong way round", {"!=": "=="}),
        ("a single number", {".mean()": ""}),
        ("No gradient", {".mean()": ".mean().detach()"}),
        ("backward() can start", {".mean()": ".mean().item()"}),
    ],
    "read_both_ways": [
        ("backward direction reads the padding", {REVERSED: "values.flip(1)"}),
        ("left to right too", {REVERSED: "values"}),
        ("still reversed", {"reverse(leftward_outputs)": "leftward_outputs"}),
        ("halves are swapped", {"reverse(leftward_outputs)]": "reverse(leftward_outputs)][::-1]"}),
        ("bf16", {REVERSED: f"torch.zeros(values.shape) + {REVERSED}"}),
        ("second half", {"= leftward(": "= rightward("}),
        ("The shape", {"dim=2": "dim=1"}),
    ],
    "Encoder": [
        ("not stacked", {"leftward, states, lengths": "leftward, embedded, lengths"}),
        ("Only the first layer", {"self.rightward, self.leftward, strict=True": "self.rightward[:1], self.leftward"}),
        ("padding in a shorter sentence", {LAST: ":, -1"}),
        ("has only begun", {LAST: ":, -1", "[:, 0]": "[:, -1]"}),
        ("has read only that token", {"[:, 0]": f"[{LAST}]"}),
        ("bf16", {"ends, dim=1)": "ends, dim=1).float()"}),
        ("lacks the tanh", {".tanh()": ""}),
        ("should return (states, summary)", {"return states, ": "return "}),
    ],
    "attend": [
        ("wrong axis", {"dim=2": "dim=1"}),
        ("wrong axis", {"dim=2": "dim=0"}),
        ("not masked", {WEIGHTS: "scores.softmax(2)"}),
        ("exp(0) is 1", {"-math.inf": "0"}),
        ("after the softmax", {WEIGHTS: "scores.softmax(2) * is_token[:, None]"}),
        ("The words are masked", {"~": ""}),
        ("The words are masked", {"~": "", "-math.inf": "-1e9"}),
        ("0 * inf is NaN", {WEIGHTS: "(scores - ~is_token[:, None] * math.inf).softmax(2)"}),
        ("not scaled", {" / math.sqrt(keys.shape[2])": ""}),
        ("square root", {"math.sqrt": ""}),
        ("These are the scores", {".softmax(dim=2)": ""}),
        ("Use the keys", {"keys.mT": "values.mT"}),
        ("Use the values", {"weights @ values": "weights @ keys"}),
        ("bf16", {WEIGHTS: "(scores + torch.where(is_token, 0.0, -math.inf)[:, None]).softmax(2)"}),
    ],
    "Decoder": [
        ("lower LSTM's state has no effect", {"embedded, lower_state": "embedded"}),
        ("upper LSTM's state has no effect", {"combined, upper_state": "combined"}),
        ("context is not used", {"[queries, context]": "[queries, queries]"}),
        ("queries are the lower LSTM's outputs", {"attend(queries": "attend(embedded"}),
        ("queries come first", {"[queries, context]": "[context, queries]"}),
        ("residual connection is missing", {"combined + ": ""}),
        ("bf16", {"context], dim=2)": "context], dim=2).float()"}),
        ("Return the new states", {"(lower_state, upper_state), weights": "state, weights"}),
    ],
    "train_epoch": [
        ("Call optimizer.zero_grad()", {ZERO_GRAD: ""}),
        ("Call optimizer.zero_grad()", {ZERO_GRAD: "", "losses = []": f"losses = []; {ZERO_GRAD}"}),
        ("not shifted", {"shift_right(target)": "target"}),
        ("never move", {STEP: ""}),
        ("inside the loop", {STEP: "", "return ": f"{STEP}; return "}),
        ("no gradient", {BACKWARD: ""}),
        ("no gradient", {STEP: f"{ZERO_GRAD}; {STEP}"}),
        ("last minibatch, which is smaller", {"range(0, len(pairs),": "range(0, len(pairs) - batch_size + 1,"}),
        ("called 5 times", {"len(pairs), batch_size)": "len(pairs))"}),
        ("given order", {"losses = []": "losses = []; pairs.reverse()"}),
        ("target as it is", {"log_probs, target": "log_probs, shift_right(target)"}),
        (".item()", {"loss.item()": "loss"}),
        ("last minibatch's loss", {"sum(losses) / len(losses)": "losses[-1]"}),
        ("the sum of", {" / len(losses)": ""}),
    ],
    "greedy_search": [
        ("finished hypothesis is extended", {"break": "pass"}),
        ("holds END. Leave it out", {"break": "return [*output, END]"}),
        ("holds START", {"= []": "= [START]"}),
        ("goes on and on", {"for _ in range(max_length)": "while True"}),
        ("gave 8 tokens", {"range(max_length)": "range(max_length + 1)"}),
        ("plain integers", {"int(predict": "(predict"}),
        ("the output should be", {"argmax": "argmin"}),
    ],
    "beam_search": [
        ("Probabilities are multiplied", {"0.0": "1.0", "total + log_prob": "total * math.exp(log_prob)"}),
        (
            "Log-probabilities are multiplied",
            {"total + log_prob": "total * log_prob", "if token != END": "if token > 3"},
        ),
        ("finished hypothesis is extended", {" if token != END": ""}),
        ("only its last token's", {"total + log_prob": "log_prob"}),
        ("lacks the log-probability of its END", {"(prefix, total)": "(prefix, total - predict(prefix)[END].item())"}),
        ("divided by the length", {"(prefix, total)": "(prefix, total / (len(prefix) + 1))"}),
        ("holds END. Leave it out", {"(prefix, total)": "([*prefix, END], total)"}),
        ("holds its place", {"beam - len(finished)": "beam"}),
        ("until every place is finished", {"finished + unfinished": "finished[:1]"}),
        ("goes on and on", {"sorted(extensions, reverse=True)[:": "[e for e in extensions if e[2] > 2] #"}),
        ("all open hypotheses together", {"prefix, total in unfinished": "prefix, total in unfinished[:1]"}),
        ("open after max_length", {"finished + unfinished": "finished"}),
        ("should be (tokens, log_probability)", {"(prefix, total)": "(total, prefix)"}),
    ],
    "normalized_score": [
        ("END is not counted", {" + 1": ""}),
        ("alpha is not used", {" ** alpha": ""}),
        ("multiplied by the length", {" / ": " * "}),
        ("Raise only the length", {"return ": "return (", " ** ": ") ** "}),
    ],
    "mix_predictions": [
        ("log-probabilities are averaged", {MIX: "log_probs.mean(0)"}),
        ("`log-linear`", {MIX: "log_probs.mean(0).log_softmax(0)"}),
        ("multiplies the probabilities", {MIX: "log_probs.sum(0)"}),
        ("return their logarithm", {MIX: "log_probs.exp().mean(0)"}),
        ("no longer add up to 1", {MIX: "log_probs.logsumexp(0)"}),
        ("The shape", {"dim=0": "dim=1"}),
    ],
    "count_matches": [
        ("not clipped", {MATCHES: "count * (ngram in in_reference)"}),
        ("matches only once", {MATCHES: "ngram in in_reference"}),
        ("last n-gram is missed", {"- n + 1": "- n"}),
        ("counted only once", {"in_output.total()": "len(in_output)"}),
        ("too short", {"in_output.total()": "len(output) - n + 1"}),
    ],
    "corpus_bleu": [
        ("no brevity penalty", {"brevity_penalty * ": ""}),
        ("rewards outputs that are too long", {"min(1.0, ": "("}),
        ("mean of the sentences' BLEU", {"precisions = []": MEAN_OF_SENTENCES}),
        ("arithmetic mean", {"math.prod(precisions) ** (1 / 4)": "sum(precisions) / 4"}),
        ("from 0 to 100", {"100 * ": ""}),
        ("ZeroDivisionError", {"return 0.0": "pass"}),
        ("with the precisions", {"(1, 2, 3, 4)": "(1, 2, 3)"}),
    ],
}
PACKED = """def run(lstm, values):
        packed = nn.utils.rnn.pack_padded_sequence(values, lengths, batch_first=True, enforce_sorted=False)
        return nn.utils.rnn.pad_packed_sequence(lstm(packed)[0], batch_first=True)

    rightward_outputs, _ = run(rightward, inputs)"""
OTHER_RIGHT_ANSWERS = [
    ("masked_loss", {LOSS: "nn.functional.nll_loss(log_probs.mT, target, ignore_index=PAD)"}),
    ("read_both_ways", {"rightward_outputs, _ = rightward(inputs)": PACKED}),
    ("read_both_ways", {REVERSED: "torch.stack([torch.cat([v[:n].flip(0), v[n:]]) for v, n in zip(values, lengths)])"}),
    ("attend", {"-math.inf": "-1e9"}),
    ("train_epoch", {ZERO_GRAD: "", STEP: f"{STEP}; {ZERO_GRAD}"}),
    ("train_epoch", {"model(source, ": "model.forward(source=source, previous="}),
    ("beam_search", {".tolist()": "", "finished + unfinished": "sorted(finished + unfinished)"}),
    ("mix_predictions", {MIX: "log_probs.exp().mean(0).log()"}),
]


def answer(name, edits):
    code = solution_code(name)
    for old, new in edits.items():
        assert old in code
        code = code.replace(old, new)
    return f"{code}\ncheck({name})"


@pytest.mark.parametrize(("name", "edits"), [*((name, {}) for name in CHECKS), *OTHER_RIGHT_ANSWERS])
def test_a_right_answer_passes(run_cell, name, edits):
    assert run_cell(answer(name, edits)) == f"✓ {name} is right.\n"


@pytest.mark.parametrize(
    ("name", "words", "edits"), [(name, words, edits) for name in CHECKS for words, edits in MISTAKES[name]]
)
def test_a_mistake_is_named(run_cell, name, words, edits):
    message = run_cell(answer(name, edits)).splitlines()[0]
    assert message.startswith(f"✗ {name}: ")
    assert words in message


def test_a_student_who_writes_nothing_is_told_so_and_can_go_on(run_cell):
    cells = json.loads(notebooks()[EXERCISES])["cells"]
    stubs = definitions("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
    for name in CHECKS:
        first, second = run_cell(f"{stubs[name]}\ncheck({name})").splitlines()
        assert first.startswith(f"○ {name} is not written yet.")
        assert "You can go on" in second
        assert "is the solution" in run_cell(f"check({name})")
    assert run_cell("print(corpus_bleu([list('abcd')], [list('abcd')]))") == "100.0\n"
    assert run_cell(answer("train_epoch", {})).startswith("✓")  # on top of three borrowed pieces


def test_an_exception_shows_the_students_own_line_alone(run_cell):
    first, line, _ = run_cell(answer("Encoder", {"dim=1": "dim=0"})).splitlines()
    assert first.startswith("✗ Encoder: This line raised RuntimeError: mat1 and mat2")
    assert line.strip() == "return states, self.bridge(torch.cat(ends, dim=0)).tanh()"


def test_only_an_exercise_can_be_checked(run_cell):
    with pytest.raises(NmtError, match="without calling it"):
        run_cell("check(pad_batch([[5]]))")


def test_the_notebooks_are_current():
    for name, text in notebooks().items():
        assert (NOTEBOOKS / name).read_text(encoding="utf-8") == text, "Run `python -m lab.build`."
        assert "SOLUTION" not in text
