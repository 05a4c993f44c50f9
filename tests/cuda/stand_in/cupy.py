"""Takes the place of CuPy, over the stand-in runtime in the extension module.

It has only what bloomline.cuda and its tests use. Arrays are always contiguous, and whatever CuPy
would compute on the device is done on the host, after a wait for the stream.
"""

import contextlib
import ctypes
import sys
import types
from ctypes import byref, c_size_t, c_void_p

import numpy as np

from bloomline import _core

_runtime = ctypes.CDLL(_core.__file__)
_DLPACK_CUDA = 2
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _call(name, *arguments):
    assert getattr(_runtime, name)(*arguments) == 0, name


class _Stream:
    def __init__(self, non_blocking):
        self.handle = c_void_p()
        if non_blocking:
            _call("cudaStreamCreateWithFlags", byref(self.handle), 0)
        self.ptr = self.handle.value or 0
        self._callbacks = []

    def __enter__(self):
        _streams.append(self)
        return self

    def __exit__(self, *_):
        _streams.pop()

    def launch_host_func(self, callback, argument):
        self._callbacks.append(ctypes.CFUNCTYPE(None, c_void_p)(lambda _: callback(argument)))
        _call("cudaLaunchHostFunc", self.handle, self._callbacks[-1], None)


_streams = [_Stream(non_blocking=False)]
_device = contextlib.nullcontext()
cuda = types.SimpleNamespace(Stream=_Stream, get_current_stream=lambda: _streams[-1])


class ndarray:
    device = _device

    def __init__(self, shape, dtype):
        self.shape, self.dtype, self._stream = shape, np.dtype(dtype), _streams[-1]
        self._size = int(np.prod(shape)) * self.dtype.itemsize
        self._address = c_void_p()
        _call("cudaMalloc", byref(self._address), c_size_t(max(self._size, 1)))

    def __del__(self):
        # As from CuPy's pool: the memory may be used again by later work on the same stream.
        if not sys.is_finalizing():
            _call("cudaFreeAsync", self._address, self._stream.handle)

    def __getitem__(self, index):
        return asarray(asnumpy(self)[index])

    def __dlpack_device__(self):
        return _DLPACK_CUDA, 0

    def __dlpack__(self, stream):
        assert stream == (_streams[-1].ptr or 1)
        # NumPy describes the memory without reading it. The device's type follows its address.
        memory = (ctypes.c_char * self._size).from_address(self._address.value)
        capsule = np.ndarray(self.shape, self.dtype, memory).__dlpack__()
        tensor = _capsule_pointer(capsule, b"dltensor")
        ctypes.c_int32.from_address(tensor + ctypes.sizeof(c_void_p)).value = _DLPACK_CUDA
        return capsule


def _copy(target, source, size):
    _call("cudaMemcpyAsync", target, source, c_size_t(size), 0, _streams[-1].handle)


def asarray(values):
    values = np.ascontiguousarray(values)
    array = ndarray(values.shape, values.dtype)
    _copy(array._address, c_void_p(values.ctypes.data), values.nbytes)
    return array


def asnumpy(array):
    values = np.empty(array.shape, array.dtype)
    _copy(c_void_p(values.ctypes.data), array._address, values.nbytes)
    return values


def ascontiguousarray(array, dtype):
    return array if array.dtype == dtype else asarray(asnumpy(array).astype(dtype))


def flatnonzero(array):
    return asarray(np.flatnonzero(asnumpy(array)))


empty = ndarray
