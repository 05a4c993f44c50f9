"""bloomline.cuda gives the bits and answers of bloomline.Filter."""

import contextlib
import pickle
import types

import numpy as np
import pyarrow as pa
import pytest

from bloomline import Filter, KeyKindError, OverfillError, cuda
from bloomline.cuda import DeviceFilter

needs_card = pytest.mark.skipif(not cuda.available(), reason="there is no usable CUDA card")


@pytest.fixture(params=["cupy", "torch"])
def library(request):
    module = pytest.importorskip(request.param)
    if request.param == "cupy":
        return types.SimpleNamespace(
            to_device=module.asarray,
            to_host=module.asnumpy,
            new_stream=lambda: module.cuda.Stream(non_blocking=True),
        )
    if not module.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return types.SimpleNamespace(
        to_device=lambda array: module.from_numpy(array).cuda(),
        to_host=lambda array: array.cpu().numpy(),
        new_stream=lambda: module.cuda.stream(module.cuda.Stream()),
    )


@pytest.mark.skipif(cuda.available(), reason="there is a CUDA card")
@pytest.mark.parametrize(
    "create",
    [
        lambda: DeviceFilter(10),
        lambda: DeviceFilter(Filter(10)),
        lambda: DeviceFilter.from_keys([1]),
    ],
)
def test_without_a_card_the_error_says_why(create):
    with pytest.raises(cuda.DeviceError, match=r"CUDA|driver"):
        create()


def test_a_copy_cannot_be_resized():
    with pytest.raises(TypeError, match="give only `device`"):
        DeviceFilter(Filter(10), fpr=0.5)


@needs_card
@pytest.mark.parametrize("form", [np.asarray, lambda k: k[::-1], lambda k: pa.array(k.astype(str))])
def test_host_keys_give_the_same_bits_and_answers(form):
    keys, queries = form(np.arange(5000)), form(np.arange(10_000))
    host, device = Filter.from_keys(keys), DeviceFilter(5000)
    device.add(keys)
    assert bytes(device.to_filter()) == bytes(host)
    np.testing.assert_array_equal(device.contains(queries), host.contains(queries))
    np.testing.assert_array_equal(device.indices(queries), host.indices(queries))
    assert device.count(queries) == host.count(queries)


@needs_card
def test_a_device_filter_has_the_habits_of_a_filter(tmp_path):
    both, one = DeviceFilter.from_keys(["a", "b"], 1e-9), DeviceFilter(2, 1e-9)
    one.add("a")
    assert "b" not in one
    one |= both
    one.save(tmp_path / "f")
    for other in pickle.loads(pickle.dumps(one)), DeviceFilter.load(tmp_path / "f"):
        assert other.to_filter() == both.to_filter()
    one.clear()
    both &= one
    assert both.estimated_count == 0
    assert repr(both).startswith("<bloomline.cuda.DeviceFilter capacity=2 ")


@needs_card
@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "i4", "i8", "f4", "f8"])
@pytest.mark.parametrize("own_stream", [False, True])
def test_device_keys_get_their_answers_on_the_device(library, dtype, own_stream):
    queries = np.arange(6000).reshape(60, 100).astype(dtype)
    host = Filter.from_keys(queries[:, ::2])
    with library.new_stream() if own_stream else contextlib.nullcontext():
        on_device = library.to_device(queries)
        device = DeviceFilter.from_keys(on_device[:, ::2])
        mask, positions = device.contains(on_device), device.indices(on_device)
        assert mask.device == positions.device == on_device.device
        np.testing.assert_array_equal(library.to_host(mask), host.contains(queries), strict=True)
        np.testing.assert_array_equal(library.to_host(positions), host.indices(queries))
        assert device.count(on_device) == host.count(queries)
    assert bytes(device.to_filter()) == bytes(host)


@needs_card
def test_the_call_that_causes_an_error_raises_it(library):
    device = DeviceFilter(1000)
    with pytest.raises(OverfillError):
        device.add(library.to_device(np.arange(5000)))
    with pytest.raises(KeyKindError, match="Int64"):
        device.contains(library.to_device(np.array([2.0**60])))
    with pytest.raises(TypeError, match="real floats"):
        device.count(library.to_device(np.array([1j])))
    with pytest.raises(TypeError, match="Keep ids as integers"):
        device.count(library.to_device(np.array([2049], "f2")))
    assert device.count(np.arange(5000)) == 5000
