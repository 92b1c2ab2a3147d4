"""A device is tried on first use, and the work steps down if it fails. The CPU stands in here."""

import types
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from helpers import DEMO, assert_same, folders
from meters import cropped_batch, metered

import toolbox
from toolbox.inputs import batches
from toolbox.pixels import backends, torch_batches, torch_devices, torch_kernels, torch_trial
from toolbox.pixels.labels import add_cells, find_cells
from toolbox.pixels.statistics import Pending

BATCH = cropped_batch()
RIGHT_SUMS = torch_kernels.sums


def crashing(*_):
    raise RuntimeError("Python.h: No such file or directory\nand many more lines")


def dropping_pixels(*given):
    sums = RIGHT_SUMS(*given)
    sums[:, 3] = 0
    return sums


def wrong_in_weighted_f(*given):
    sums = RIGHT_SUMS(*given)
    sums[:, -2] += 1
    return sums


faults = pytest.mark.parametrize(
    ("sums", "reason"),
    [(crashing, "Python.h"), (dropping_pixels, "differ"), (wrong_in_weighted_f, "differ")],
)


@pytest.fixture(autouse=True)
def untried():
    remembered = torch_trial._device_fault, torch_trial._fastest_kernels, torch_trial._warn_once
    for verdict in remembered:
        verdict.cache_clear()
    yield
    for verdict in remembered:
        verdict.cache_clear()


def pretend_triton(monkeypatch, load):
    monkeypatch.setattr(torch_trial, "_may_fuse", lambda device: True)
    monkeypatch.setattr(torch_trial, "_triton_kernels", load)


@faults
def test_faulty_triton_gives_way_to_plain_torch_with_one_warning(monkeypatch, caplog, sums, reason):
    pretend_triton(monkeypatch, lambda: types.SimpleNamespace(sums=sums, BYTES_PER_PIXEL=14))
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda _: metered(*BATCH, backend="torch", device="cpu"), range(3)))
    for scores in found:
        assert_same(scores, metered(*BATCH), 1e-12)
    (message,) = caplog.messages
    assert reason in message
    assert "plain torch" in message
    assert "\n" not in message


def test_triton_that_cannot_be_imported_gives_way_too(monkeypatch, caplog):
    pretend_triton(monkeypatch, crashing)
    assert_same(metered(*BATCH, backend="torch"), metered(*BATCH), 1e-12)
    assert "Python.h" in caplog.text


def test_sound_kernels_are_tried_once_and_then_used(monkeypatch, caplog):
    calls = []
    kernels = types.SimpleNamespace(
        sums=lambda *given: calls.append(1) or RIGHT_SUMS(*given), BYTES_PER_PIXEL=14
    )
    pretend_triton(monkeypatch, lambda: kernels)
    for _ in range(3):
        metered(*BATCH, backend="torch")
    assert (len(calls), caplog.messages) == (1 + 3, [])


@faults
def test_faulty_torch_gives_way_to_numpy_unless_the_device_was_named(
    monkeypatch, caplog, sums, reason
):
    monkeypatch.setattr(torch_kernels, "sums", sums)
    for _ in range(2):
        assert_same(metered(*BATCH, backend="torch"), metered(*BATCH))
    (message,) = caplog.messages
    assert reason in message
    with pytest.raises(toolbox.InputError, match=f"does not work on cpu.*{reason}"):
        metered(*BATCH, backend="torch", device="cpu")


@pytest.mark.skipif(torch.cuda.is_available(), reason="this GPU works")
def test_a_gpu_that_is_counted_but_cannot_be_used(cli, monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(backends.shutil, "which", lambda program: program)
    assert backends.choose_backend("auto", "auto", gpu_pays=True) == backends.NUMPY
    assert "does not work on cuda:0" in caplog.text
    status, _, err = cli("eval", *folders(DEMO), "--device", "cuda")
    assert status == 2
    assert "does not work on cuda:0" in err


def test_auto_takes_a_gpu_only_if_there_is_one_and_it_pays(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    monkeypatch.setattr(torch_trial, "_device_fault", lambda device: None)
    choose = backends.choose_backend
    assert str(choose("auto", "auto")) == "numpy on cpu"
    assert str(choose("auto", "auto", gpu_pays=True, local_rank=3)) == "torch on cuda:1"
    assert str(choose("auto", "cpu", gpu_pays=True)) == "numpy on cpu"
    with pytest.raises(toolbox.InputError, match="no device cuda:2"):
        choose("auto", "cuda:2")
    monkeypatch.setattr("torch.cuda.device_count", lambda: 0)
    assert str(choose("auto", "auto", gpu_pays=True)) == "numpy on cpu"


def test_a_meters_cuda_is_the_gpu_that_the_program_has_selected(monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 4)
    monkeypatch.setattr("torch.cuda.is_initialized", lambda: True)
    monkeypatch.setattr("torch.cuda.current_device", lambda: 2)
    monkeypatch.setattr(torch_trial, "_device_fault", lambda device: None)
    assert backends.backend_for(BATCH, "auto", "cuda").device == "cuda:2"


def test_tensors_on_other_kinds_of_device_go_to_numpy():
    elsewhere = torch.empty(1, 8, 8, device="meta")
    assert backends.backend_for([elsewhere, elsewhere], "auto", "auto") == backends.NUMPY


@pytest.mark.parametrize("logits", [False, True])
@pytest.mark.parametrize("protocol", ["codtoolbox", "sal-eval"])
def test_update_reads_no_value_back(monkeypatch, protocol, logits):
    """A meta tensor has no values: whatever would wait for a GPU, or leave the device, raises."""
    sent = []

    def fetch(tensor):
        sent.append(tensor)
        return Pending(lambda: pytest.fail("waited"), lambda: False)

    monkeypatch.setattr(backends.Backend, "runs_ahead", True)
    monkeypatch.setattr(batches, "backend_for", lambda *_: backends.Backend("torch", "meta"))
    monkeypatch.setattr(torch_devices, "fetch", fetch)
    monkeypatch.setattr(torch_batches, "_pixel_budget", lambda *_: 2**20)
    meter = toolbox.SaliencyMeter(protocol, logits=logits)
    for dtype in [torch.float16] + [torch.uint8, torch.bool] * (not logits):
        maps, masks = (torch.empty(2, side, 9, dtype=dtype, device="meta") for side in (20, 33))
        meter.update(maps, masks)
    assert sent
    assert all(tensor.is_meta for tensor in sent)


@pytest.mark.parametrize("classes", [19, 4096])
def test_counting_labels_reads_no_value_back(monkeypatch, classes):
    monkeypatch.delattr(torch, "isin")
    labels = torch.empty(2, 20, 30, dtype=torch.int64, device="meta")
    cells = find_cells(labels, labels, classes, tuple(range(5000, 5500)))
    add_cells(labels.new_zeros(classes**2 + 1), cells)
    assert cells.strays.shape == (2,)


def test_pinning_happens_with_the_batchs_own_gpu_selected(monkeypatch):
    """With another one selected, each process would create a context on GPU 0."""
    selected = []

    class Pinned(Exception):
        pass

    class Selection:
        def __init__(self, device):
            self.device = device

        def __enter__(self):
            selected.append(self.device)

        def __exit__(self, *_):
            selected.pop()

    def allocate(*_, pin_memory, **__):
        raise Pinned(pin_memory, *selected[-1:])

    monkeypatch.setattr(torch.cuda, "device", Selection)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setattr(torch_trial, "_device_fault", lambda device: None)
    monkeypatch.setattr(torch_trial, "_may_fuse", lambda device: False)
    monkeypatch.setattr(torch, "empty", allocate)
    monkeypatch.setattr(torch, "empty_like", allocate)
    labels = BATCH[1] // 255
    for call in [
        lambda: metered(*BATCH, device="cuda:3"),
        lambda: toolbox.score(BATCH[0][0], BATCH[1][0], device="cuda:3"),
        lambda: toolbox.SegmentationMeter(2, device="cuda:3").update(labels, labels),
        lambda: toolbox.evaluate(gt=DEMO / "gt", pred=DEMO / "pred", device="cuda:3", workers=1),
    ]:
        with pytest.raises(Pinned) as pinned:
            call()
        assert pinned.value.args == (True, "cuda:3")
