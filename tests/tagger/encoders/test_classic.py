"""The papers' features, against other libraries and against pictures with known answers."""

import numpy as np
import pytest
from PIL import Image
from scipy import linalg, stats
from skimage.color import rgb2lab
from skimage.feature import graycomatrix
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from tagger.encoders import open_encoder
from tagger.encoders.classic import pyramids, retagging, voting
from tagger.encoders.classic.reduction import fit_reduction


def as_rgb(plane):
    return np.repeat(np.asarray(plane, np.uint8)[..., None], 3, axis=2)


def stripes(side, period):
    """Upright stripes."""
    return as_rgb(np.tile(128 + 100 * np.sin(2 * np.pi * np.arange(side) / period), (side, 1)))


def test_colour_moments_match_scikit_image_and_scipy(photos):
    rgb = np.asarray(photos[0].resize((125, 125)))
    lab = rgb2lab(rgb)
    corners = range(0, 125, 25)
    cells = np.array(
        [lab[y : y + 25, x : x + 25, c].ravel() for c in range(3) for y in corners for x in corners]
    )
    mean, deviation, skew = retagging.grid_colour_moments(rgb).reshape(3, -1)
    np.testing.assert_allclose(mean, cells.mean(axis=1), atol=0.3)
    np.testing.assert_allclose(deviation, cells.std(axis=1), atol=0.1)
    np.testing.assert_allclose(skew**3, stats.moment(cells, 3, axis=1), rtol=0.05, atol=5)


def test_the_wavelet_pyramid_matches_haar_matrices(photos):
    smooth = np.asarray(photos[4].convert("L").resize((128, 128)), float)
    features, expected = retagging.wavelet_texture(as_rgb(smooth)), []
    for _ in range(4):
        low, high = (np.kron(np.eye(len(smooth) // 2), row) for row in linalg.hadamard(2) / 2**0.5)
        for band in (high @ smooth @ low.T, low @ smooth @ high.T, high @ smooth @ high.T):
            expected += [np.abs(band).mean(), np.abs(band).std()]
        smooth = low @ smooth @ low.T
    assert features.shape == (128,)
    np.testing.assert_allclose(features[:24], expected, rtol=1e-4)


@pytest.mark.parametrize("degrees", [0, 45, 90, 180, 270])
def test_an_edge_falls_in_the_bin_of_its_direction(degrees):
    y, x = np.mgrid[:128, :128] - 63.7
    step = x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees)) > 0.1
    shares = retagging.edge_directions(as_rgb(step * 255))
    assert shares[:72].argmax() == degrees // 5
    assert shares.sum() == pytest.approx(1)


def test_the_correlogram_of_greys_matches_co_occurrence_matrices(photos):
    plane = np.asarray(photos[4].convert("L").resize((128, 128)))
    pairs = graycomatrix(plane // 32, [1, 3, 5, 7], [0, np.pi / 2], levels=8).sum(axis=(2, 3))
    features = voting.color(as_rgb(plane))
    assert features.shape == (64,)
    np.testing.assert_allclose(features[:8], pairs.diagonal() / pairs.sum(), rtol=1e-5)
    assert not features[8:44].any()


def test_cslbp_compares_opposite_neighbours():
    # Brighter to the left: of the four pairs, only the top left beats its opposite.
    ramp = as_rgb(np.tile(np.linspace(255, 0, 130), (130, 1)))
    assert voting.cslbp(ramp).reshape(5, 16).argmax(axis=1).tolist() == [1] * 5
    assert voting.cslbp(ramp[:, ::-1]).reshape(5, 16).argmax(axis=1).tolist() == [4 + 8] * 5


@pytest.mark.parametrize(
    ("period", "upright", "level"), [(3.3, 0, 4), (6.2, 8, 12), (11.4, 16, 18)]
)
def test_gist_answers_stripes_with_the_filter_of_their_scale_and_direction(period, upright, level):
    def strongest(rgb):
        return voting.gist(rgb).reshape(3, 20, 16).mean(axis=(0, 2)).argmax()

    assert strongest(stripes(64, period)) == upright
    assert strongest(stripes(64, period).swapaxes(0, 1)) == level


def test_the_pyramid_kernel_is_lazebniks_sum_of_new_matches():
    codebook = np.eye(5, 128, dtype=np.float32) * 200
    maps = np.random.default_rng(0).integers(5, size=(2, 8, 8))

    def matches(level):
        corners, side = range(0, 8, 8 >> level), 8 >> level
        cells = [maps[:, y : y + side, x : x + side] for y in corners for x in corners]
        return sum((cell == word).sum(axis=(1, 2)).min() for cell in cells for word in range(5))

    expected = matches(3) + sum((matches(n) - matches(n + 1)) / 2 ** (3 - n) for n in range(3))
    rows = np.array([pyramids.spatial_pyramid(codebook[words], codebook) for words in maps])
    kernel = pyramids.intersection_kernel(rows, rows)
    np.testing.assert_allclose(kernel, [[1, expected / 64], [expected / 64, 1]], rtol=1e-5)


def test_sift_pyramids_find_a_cropped_photo(photos):
    crops = [photo.crop((8, 8, photo.width, photo.height)) for photo in photos]
    described = [pyramids.dense_sift(np.asarray(photo)) for photo in photos + crops]
    codebook = pyramids.fit_codebook(described[:6], words=50)
    rows = np.array([pyramids.spatial_pyramid(each, codebook) for each in described])
    assert pyramids.intersection_kernel(rows[6:], rows[:6]).argmax(axis=1).tolist() == [*range(6)]


def test_the_reduction_matches_scikit_learn_and_keeps_its_width():
    features = np.random.default_rng(0).normal(size=(200, 120)) * np.arange(1, 121)
    ours = fit_reduction(features).transform(features)
    theirs = normalize(PCA(103, svd_solver="full").fit_transform(features))
    np.testing.assert_allclose(np.abs(ours), np.abs(theirs), atol=1e-6)
    assert fit_reduction(features[:3]).transform(features).shape == (200, 103)


@pytest.mark.parametrize("size", [(1, 1), (2000, 3), (300, 200)])
@pytest.mark.parametrize("colour", ["black", "white", "red"])
def test_blank_photos_of_any_shape_have_finite_features(size, colour, tmp_path):
    photo, encoder = Image.new("RGB", size, colour), open_encoder("classic", tmp_path)
    assert np.linalg.norm(encoder.encode([encoder.prepare(photo)])[0].whole) == pytest.approx(1)
    for feature in (voting.color, voting.cslbp, voting.gist):
        assert np.isfinite(feature(np.asarray(photo))).all()
