"""How likely each 32 ms of audio is to be speech, by the weights of Silero VAD.

Its own code takes one frame at a time, and leaves torch with one thread. Here all but the LSTM
takes every frame at once, in NumPy.
"""

from functools import cache
from importlib.metadata import distribution

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load_file
from scipy.special import expit

from espnet_ext.data.audio import resample

FRAME_SECONDS = 0.032
_RATE, _FRAME, _CONTEXT = 16000, 512, 64
_FFT_SIZE, _FFT_SHIFT = 256, 128
_CONVOLUTION_STRIDES = 1, 2, 2, 1
_WEIGHTS_FILE = "silero_vad/data/silero_vad_16k.safetensors"


def speech_probabilities(samples: np.ndarray, rate: int) -> np.ndarray:
    """(N,) -> (T,). The last frame is filled up with silence."""
    samples = resample(samples, rate, _RATE)
    if not len(samples):
        return np.zeros(0, np.float32)
    weights = _weights()
    states = _lstm(_convolved(_spectra(samples)))
    logits = np.maximum(states, 0) @ weights["final_conv.weight"].ravel()
    return expit(logits + weights["final_conv.bias"])


@cache
def _weights() -> dict[str, np.ndarray]:
    return load_file(str(distribution("silero-vad").locate_file(_WEIGHTS_FILE)))


def _spectra(samples: np.ndarray) -> np.ndarray:
    """(N,) -> (T, 4, 129) magnitudes."""
    padded = np.pad(samples, (_CONTEXT, -len(samples) % _FRAME))
    frames = sliding_window_view(padded, _CONTEXT + _FRAME)[::_FRAME]
    frames = np.pad(frames, ((0, 0), (0, _CONTEXT)), "reflect")
    window = _weights()["stft_conv.weight"][0, 0]  # the filter for 0 Hz is the window itself
    pieces = sliding_window_view(frames, _FFT_SIZE, 1)[:, ::_FFT_SHIFT]
    return np.abs(scipy.fft.rfft(pieces * window))


def _convolved(hidden: np.ndarray) -> np.ndarray:
    """(T, 4, 129) -> (T, 128)."""
    for number, stride in enumerate(_CONVOLUTION_STRIDES, 1):
        weight, bias = (_weights()[f"conv{number}.{name}"] for name in ("weight", "bias"))
        padded = np.pad(hidden, ((0, 0), (1, 1), (0, 0)))
        patches = sliding_window_view(padded, 3, 1)[:, ::stride]
        hidden = np.maximum(np.tensordot(patches, weight, ((2, 3), (1, 2))) + bias, 0)
    return hidden[:, 0]


def _lstm(inputs: np.ndarray) -> np.ndarray:
    """(T, 128) -> (T, 128)."""
    input_weight, state_weight, input_bias, state_bias = (
        _weights()[f"lstm_cell.{name}"] for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    states = np.empty_like(inputs)
    state = cell = np.zeros_like(inputs[0])
    for time, from_input in enumerate(inputs @ input_weight.T + input_bias + state_bias):
        gates = (from_input + state_weight @ state).reshape(4, -1)
        take, keep, _, give = expit(gates)
        cell = keep * cell + take * np.tanh(gates[2])
        states[time] = state = give * np.tanh(cell)
    return states
