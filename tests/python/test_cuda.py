"""bloomline.cuda gives the bits and answers of bloomline.Filter."""

import contextlib
import datetime
import decimal
import os
import pickle
import re
import threading
import types
import uuid

import numpy as np
import pyarrow as pa
import pytest

from bloomline import Filter, FormatError, GrowingFilter, KeyKindError, OverfillError, cuda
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


def test_without_a_card_the_error_says_why(run_python):
    program = """
        from bloomline import Filter, cuda
        assert not cuda.available()
        for create in (
            lambda: cuda.DeviceFilter(10),
            lambda: cuda.DeviceFilter(Filter(10)),
            lambda: cuda.DeviceFilter.from_keys([1]),
        ):
            try:
                create()
            except cuda.DeviceError as error:
                print(error)
    """
    errors = run_python(program, os.environ | {"CUDA_VISIBLE_DEVICES": ""}).splitlines()
    assert [bool(re.search("CUDA|driver", error)) for error in errors] == [True] * 3


@pytest.mark.parametrize("setting", [{"fpr": 0.5}, {"trim": True}, {"key_type": "hex"}])
def test_a_copy_takes_no_settings(setting):
    with pytest.raises(TypeError, match="give only `device`"):
        DeviceFilter(Filter(10), **setting)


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


@needs_card
@pytest.mark.parametrize("order", [1, -1])
def test_refused_device_keys_change_nothing(library, order):
    first, second = [np.array([2**60 + 1]), np.array([2.0**61])][::order]
    for refused in (
        lambda device: device.add(library.to_device(second)),
        lambda device: device.unite(DeviceFilter.from_keys(library.to_device(second))),
    ):
        device = DeviceFilter.from_keys(library.to_device(first))
        with pytest.raises(KeyKindError, match="rounded integers"):
            refused(device)
        assert bytes(device.to_filter()) == bytes(Filter.from_keys(first))


@needs_card
@pytest.mark.parametrize("dtype", ["i8", "f4", "f8"])
def test_adds_and_queries_of_one_type_do_not_wait(dtype):
    cupy = pytest.importorskip("cupy")
    device, released, was_held = DeviceFilter(1000), threading.Event(), []
    with cupy.cuda.Stream(non_blocking=True) as stream:
        keys = cupy.asarray(np.arange(100, dtype=dtype))
        device.add(keys)  # The runtime may wait while it loads a kernel for the first time.
        device.contains(keys)
        device.clear()
        device.synchronize()
        stream.launch_host_func(lambda _: was_held.append(released.wait(timeout=5)), None)
        device.add(keys)
        mask = device.contains(keys)
        released.set()
        assert cupy.asnumpy(mask).all()
    assert was_held == [True]


DAYS = np.arange(300).astype("datetime64[D]")
IDS = [uuid.UUID(int=0xABC + i) for i in range(300)]
TEXTS = [f" Straße {i}" for i in range(300)]
TYPED_KEYS = {  # Options, keys, and the first of them in another form.
    "text": ({"ignore_case": True, "trim": True}, pa.array(TEXTS), "STRASSE 0"),
    "uuid": ({"key_type": "uuid"}, [str(each).upper() for each in IDS], IDS[0]),
    "hex": ({"key_type": "hex"}, [each.hex for each in IDS], IDS[0].bytes),
    "dates": ({}, DAYS, datetime.datetime(1970, 1, 1)),
    "compound": ({}, pa.table({"a": TEXTS, "b": DAYS}), (TEXTS[0], datetime.date(1970, 1, 1))),
}


@needs_card
@pytest.mark.parametrize(("options", "keys", "first"), TYPED_KEYS.values(), ids=TYPED_KEYS)
def test_every_type_of_key_is_taken_from_the_host_alone(library, tmp_path, options, keys, first):
    device, united = DeviceFilter(300, **options), DeviceFilter(300, **options)
    device.add(keys)
    device.save(tmp_path / "f")
    united |= DeviceFilter.load(tmp_path / "f")
    for each in united, pickle.loads(pickle.dumps(device)), DeviceFilter.from_keys(keys, **options):
        assert bytes(each.to_filter()) == bytes(Filter.from_keys(keys, **options))
        assert each.count(keys) == 300
        assert first in each
        with pytest.raises(KeyKindError, match="the keys held are"):
            each.contains(library.to_device(np.arange(3)))


@needs_card
def test_device_integers_find_whole_decimals(library):
    device = DeviceFilter.from_keys([decimal.Decimal("7.00"), decimal.Decimal("0.5")], 1e-9)
    assert device.count(library.to_device(np.arange(10))) == 1
    with pytest.raises(KeyKindError, match="decimal"):
        device.contains(library.to_device(np.array([0.5])))


@needs_card
def test_a_growing_filter_is_refused(tmp_path):
    GrowingFilter().save(tmp_path / "f")
    with pytest.raises(FormatError, match="holds a growing filter, not a fixed filter"):
        DeviceFilter.load(tmp_path / "f")
    with pytest.raises(TypeError, match="cannot grow"):
        DeviceFilter(GrowingFilter())
