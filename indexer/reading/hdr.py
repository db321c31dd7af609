"""Pictures whose colours are named by the codes of ITU-T H.273, and HDR above all, as sRGB."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from tagger.arrays import Floats

_PQ, _HLG = 16, 18
_BT2020, _DISPLAY_P3 = 9, 12
# From the linear colours of wider primaries to those of sRGB.
_TO_SRGB = {
    _BT2020: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    _DISPLAY_P3: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]],
}
_BT2020_LUMINANCE = [0.2627, 0.6780, 0.0593]
# BT.2408: white paper is at 203 cd/m², and HLG is shown on a display of 1,000.
_WHITE, _HLG_PEAK, _HLG_GAMMA = 203, 1000, 1.2
# Light above this share of white is compressed, so that highlights keep their hue and some detail.
_KNEE = 0.6
_ROWS_AT_ONCE = 64


class Colours(NamedTuple):
    primaries: int
    transfer: int

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (_PQ, _HLG)

    @property
    def is_wide(self) -> bool:
        return self.primaries in _TO_SRGB


def colours_of_profile(profile: bytes) -> Colours | None:
    """An ICC profile can only approximate HDR, and so has a tag with the codes."""
    codes = profile.partition(b"cicp\0\0\0\0")[2][:2]
    return Colours(*codes) if len(codes) == 2 else None


def to_srgb(image: Image.Image, colours: Colours) -> Image.Image:
    pixels = np.array(image.convert("RGB"))
    linear = _linear(np.linspace(0, 1, 256), colours.transfer).astype(np.float32)
    for top in range(0, len(pixels), _ROWS_AT_ONCE):
        rows = pixels[top : top + _ROWS_AT_ONCE]
        rows[:] = _encoded(_displayed(linear[rows], colours))
    return Image.fromarray(pixels)


def _linear(signal: Floats, transfer: int) -> Floats:
    """By BT.2100: for PQ in units of white, and for HLG the light of the scene, up to 1."""
    if transfer == _PQ:
        power = signal ** (1 / 78.84375)
        light = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        return 10_000 / _WHITE * light ** (1 / 0.1593017578125)
    if transfer == _HLG:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        return np.where(signal <= 0.5, signal**2 / 3, bright)
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _displayed(light: Floats, colours: Colours) -> Floats:
    if colours.transfer == _HLG:
        luminance = light @ np.array(_BT2020_LUMINANCE, np.float32)
        light = light * (_HLG_PEAK / _WHITE * luminance[..., None] ** (_HLG_GAMMA - 1))
    if colours.is_wide:
        light = np.maximum(light @ np.array(_TO_SRGB[colours.primaries], np.float32).T, 0)
    if not colours.is_hdr:
        return np.minimum(light, 1)
    peak = np.maximum(light.max(-1, keepdims=True), _KNEE)
    excess = (peak - _KNEE) / (1 - _KNEE)
    return light * ((_KNEE + (1 - _KNEE) * excess / (1 + excess)) / peak)


def _encoded(light: Floats) -> Floats:
    signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(255 * signal)
