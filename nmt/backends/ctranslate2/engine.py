"""The engine that runs greedy and beam search in CTranslate2.

CTranslate2 knows no constraints. So each sentence is first searched freely, and most outputs keep their constraints
all the same. The few sentences whose outputs do not are searched again by our own code, in torch.
"""

import ctypes
import os
import re
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import TYPE_CHECKING, Any

import ctranslate2
from more_itertools import chunked, take

from nmt.backends.ctranslate2.conversion import converted
from nmt.console.errors import NmtError
from nmt.models.settings import Device
from nmt.search.request import Hypothesis, Request, length_limit, stretch_of
from nmt.search.settings import DecodePrecision, SearchOptions
from nmt.translation.kinds.interface import NamedModel
from nmt.translation.search_engine import SearchEngine
from nmt.translation.settings import search_obstacle

if TYPE_CHECKING:
    from nmt.translation.torch_engine import TorchEngine

COMPUTE_TYPES = {"auto": "float32", "fp32": "float32", "bf16": "bfloat16", "int8": "int8"}
CUBLAS = "cublas64_12.dll" if sys.platform == "win32" else "libcublas.so.12"  # neither it nor PyTorch ships this
PATHS_PER_CPU_BATCH = 160  # larger batches are no faster there, and are harder to share among the cores
# CTranslate2 stops once PATIENCE × beam outputs have ended. At 1, short ones often end the search too soon.
PATIENCE = 2
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ufffd]")


class Ctranslate2Engine(SearchEngine):
    """Searches with CTranslate2's copy of one model."""

    name = "ctranslate2"

    def __init__(self, model: NamedModel, device: Device, precision: DecodePrecision) -> None:
        has_gpu = device != "cpu" and not _gpu_obstacle()
        if device == "cuda" and not has_gpu:
            raise NmtError(f"device is cuda, but {_gpu_obstacle()}. Use auto or cpu.")
        self._model, self._device = model, device
        self._runs_on = "cuda" if has_gpu else "cpu"
        compute_type = COMPUTE_TYPES[precision]
        if compute_type not in ctranslate2.get_supported_compute_types(self._runs_on):
            raise NmtError(f"CTranslate2 has no {precision} on this {'GPU' if has_gpu else 'CPU'}. Use int8 or fp32.")
        stored = converted(model, quantize=precision == "int8")
        direction, self.vocab, self._longest = stored.direction, stored.vocab, stored.longest
        self.languages, self._frame = direction.languages, direction.frame
        self._learn_languages([direction])
        self._stretch, self._fitted_alpha = stretch_of(direction.length_counts), direction.measured.alpha
        self._ids = {piece: token for token, piece in enumerate(self.vocab.pieces)}
        workers = 1 if has_gpu else _cores()
        threads = "1 thread" if workers == 1 else f"{workers} threads"
        self.hardware = f"CTranslate2, {'GPU' if has_gpu else threads}, {'fp32' if precision == 'auto' else precision}"
        try:
            # Making it limits OpenMP to `intra_threads` in the calling thread, which would leave torch one core.
            with ThreadPoolExecutor(1) as aside:
                self._translator = aside.submit(
                    ctranslate2.Translator,
                    str(stored.folder),
                    self._runs_on,
                    device_index=int(os.environ.get("LOCAL_RANK", 0)) if has_gpu else 0,
                    compute_type=compute_type,
                    inter_threads=workers,
                    intra_threads=1,
                    max_queued_batches=-1,
                ).result()
        except (RuntimeError, ValueError) as error:
            raise NmtError(f"CTranslate2 cannot open {stored.folder}: {error}. Delete it to convert again.") from None

    @cached_property
    def in_torch(self) -> "TorchEngine":
        """The same model in torch, loaded when a sentence first needs it."""
        from nmt.translation.torch_engine import TorchEngine

        # For a few lines, bf16 would spend more on compiling kernels than it saves.
        return TorchEngine([self._model.load()], device=self._device, precision="fp32")

    def search(self, requests: Sequence[Request], options: SearchOptions) -> list[list[Hypothesis]]:
        """Searches freely in CTranslate2, and again in torch where that gives too few acceptable outputs."""
        if obstacle := search_obstacle(options.search, options.length):
            raise NmtError(f"{obstacle} Use the engine torch.")
        found: list[list[Hypothesis]] = [[] for _ in requests]
        # CTranslate2 can neither copy from matches nor avoid tokens that differ from one source to the next.
        redo = [index for index, request in enumerate(requests) if request.guide or request.avoided]
        free = [index for index, request in enumerate(requests) if not (request.guide or request.avoided)]
        for place, outputs in self._search_freely([requests[index] for index in free], options):
            index = free[place]
            acceptable = (output for output in outputs if self._is_acceptable(requests[index], output, options))
            found[index] = take(options.n_best, acceptable)
            if len(found[index]) < options.n_best:
                _ = self.in_torch  # loaded now, while CTranslate2's threads work on
                redo.append(index)
        if redo:
            redone = self.in_torch.search([requests[index] for index in redo], options)
            for index, outputs in zip(redo, redone, strict=True):
                found[index] = outputs
        return found

    def _is_acceptable(self, request: Request, output: Hypothesis, options: SearchOptions) -> bool:
        """Tells whether our own search could have given this output: printable, not empty, and within constraints."""
        text = self.vocab.decode(output.tokens)
        if request.no_repeats or _UNPRINTABLE.search(text) or not (text or options.length == "none"):
            return False
        return not request.constraints or request.constraints.accepts(text)

    def _search_freely(
        self, requests: Sequence[Request], options: SearchOptions
    ) -> Iterator[tuple[int, list[Hypothesis]]]:
        """Yields each request's index and the outputs that its beam ends with, best first, as they come."""
        beam = 1 if options.search == "greedy" else options.beam
        size = options.batch_size if self._runs_on == "cuda" else min(options.batch_size, PATHS_PER_CPU_BATCH // beam)
        limits = [self._limit(request, options) for request in requests]
        pending: deque[tuple[int, Any]] = deque()

        def start(batch: list[int]) -> None:
            results = self._start([requests[index] for index in batch], limits[batch[0]], beam, options)
            pending.extend(zip(batch, results, strict=True))

        longest_first = sorted(range(len(requests)), key=lambda index: -len(requests[index].tokens))
        for batch in chunked(longest_first, size or 1):
            start(batch)
        while pending:
            index, result = pending.popleft()
            outputs = self._outputs(result.result(), limits[index], options)
            if outputs and len(outputs[0].tokens) > limits[index]:
                start([index])  # again, alone: a batch has one limit, which is its longest source's
            else:
                yield index, [output for output in outputs if len(output.tokens) <= limits[index]]

    def _limit(self, request: Request, options: SearchOptions) -> int:
        """Returns the most tokens that an output may have, by our length limit and by the model's positions."""
        limit, longest = length_limit(request.tokens, options.max_length, self._stretch), self._longest
        return min(limit, longest - len(self._frame.lead)) if longest else limit

    def _start(self, batch: Sequence[Request], limit: int, beam: int, options: SearchOptions) -> list[Any]:
        """Hands a batch to CTranslate2's threads, and returns a pending result for each request."""
        frame, pieces = self._frame, self.vocab.pieces
        sources = (frame.around(request.tokens, self.vocab.special.end) for request in batch)
        forced = len(frame.lead) - 1  # tokens after the start token, which CTranslate2 counts as output
        return self._translator.translate_batch(
            [[pieces[token] for token in source] for source in sources],
            [[pieces[token] for token in frame.lead]] * len(batch),
            asynchronous=True,
            beam_size=beam,
            patience=PATIENCE,
            num_hypotheses=beam,
            length_penalty=self._alpha(options),
            suppress_sequences=[[pieces[token]] for token in self.vocab.unprintable],
            max_input_length=0,
            min_decoding_length=forced if options.length == "none" else forced + 1,
            max_decoding_length=forced + limit,
            return_scores=True,
            return_end_token=True,
        )

    def _outputs(self, result: Any, limit: int, options: SearchOptions) -> list[Hypothesis]:
        """Returns a result's outputs, best first. They are scored anew, as CTranslate2 counts the forced tokens too."""
        outputs, alpha = [], self._alpha(options)
        for pieces, score in zip(result.hypotheses, result.scores, strict=True):
            total = score * len(pieces) ** alpha  # the log-probability, before CTranslate2 divided it
            tokens = [self._ids[piece] for piece in pieces[len(self._frame.lead) - 1 :]]
            tokens = tokens[:-1] if tokens[-1] == self.vocab.special.end else tokens
            outputs.append(Hypothesis(tokens, total, total / (len(tokens) + 1) ** alpha, cut_off=len(tokens) == limit))
        return sorted(outputs, key=lambda output: -output.score)

    def _alpha(self, options: SearchOptions) -> float:
        """Returns the exponent of length normalisation; 0 turns it off."""
        normalizes = options.search == "beam" and options.length == "normalize"
        return options.alpha_for(self._fitted_alpha) if normalizes else 0.0


def _gpu_obstacle() -> str | None:
    """Says why CTranslate2 cannot use a GPU, if it cannot. It would itself find out only when it first translates."""
    if not ctranslate2.get_cuda_device_count():
        return "CTranslate2 sees no GPU"
    try:
        # On Windows, mode 0 searches PATH, as CTranslate2 does.
        ctypes.CDLL(CUBLAS, winmode=0)
    except OSError:
        return f"CTranslate2 needs {CUBLAS} of CUDA 12, which is not installed"
    return None


def _cores() -> int:
    """Returns how many cores to use: as many as torch would."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
