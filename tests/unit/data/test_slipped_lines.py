"""A file that slips by a line stops the run, and a sound one does not."""

import re
from pathlib import Path

import numpy as np
import pytest

from nmt.base.files import write_lines
from nmt.console.errors import NmtError
from nmt.data.cleaning.slipped_lines import find_slip
from stages import clean, download, testset
from tests.made_up import pairs
from tests.support import set_params


def lengths(count, noise=0.2):
    """The lengths of sources and of their translations."""
    generator = np.random.default_rng(0)
    logarithms = generator.normal(4, 0.5, count)
    return np.exp([logarithms, logarithms + generator.normal(0, noise, count)]).astype(int)


@pytest.mark.parametrize("shift", [-1, 1, 2, -7])
@pytest.mark.parametrize(("first", "end"), [(10, 2990), (1500, 2990), (700, 800)])
def test_a_slip_is_found_with_its_ends_and_its_size(shift, first, end):
    sources, targets = lengths(3000)
    targets[first:end] = targets[first - shift : end - shift].copy()
    slip = find_slip(sources, targets)
    assert slip.shift == shift
    assert (slip.first, slip.last) == pytest.approx((first, end), abs=12)


def test_sound_files_have_no_slip():
    sources, targets = lengths(20_000)
    blanked = np.where(np.arange(20_000) % 3, targets, 0)
    by_source, by_target = np.argsort(sources), np.argsort(targets)
    assert find_slip(sources, targets) is find_slip(sources, blanked) is None
    assert find_slip(sources[by_source], targets[by_source]) is None
    assert find_slip(sources[by_target], targets[by_target]) is None
    assert find_slip(*lengths(20_000, noise=2.0)) is find_slip(sources, sources[::-1]) is None
    assert find_slip(sources, np.full(20_000, 7)) is find_slip(sources[:3], targets[:3]) is None


@pytest.fixture
def slipped(empty_experiment):
    """The German side lacks line 601, and has another at its end."""
    sources, targets = zip(*pairs(1001, 0), strict=True)
    write_lines(Path("data/own/all.en"), sources[:1000])
    write_lines(Path("data/own/all.de"), targets[:600] + targets[601:])
    set_params({"corpus.name": "own", "tests.news": {"path": "data/own"}})


@pytest.mark.parametrize("settings", [{}, {"corpus.pairs": 100, "corpus.held_out": 0.2}])
def test_a_slip_stops_the_run_and_its_line_is_named(slipped, settings):
    set_params(settings)
    download.main()
    with pytest.raises(NmtError, match=r"all\.de slip near line .* to the end, .* 1 line above") as error:
        clean.main()
    assert int(re.search(r"near line (\d+)", str(error.value))[1]) == pytest.approx(601, abs=1)
    assert not Path("data/clean").exists()
    set_params({"clean.check_alignment": False})
    clean.main()
    assert Path("data/clean").exists()


def test_a_slip_in_a_test_set_stops_the_run(slipped):
    with pytest.raises(NmtError, match="slip near line"):
        testset.main("news")
