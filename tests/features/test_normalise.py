import numpy as np
import pytest

from bwe.asr.pipeline import FeaturePipeline
from bwe.features.normalise import apply_cmvn, compute_cmvn_statistics


@pytest.mark.parametrize("splice", [(), (-3, 0, 2)])
def test_pipeline_output_is_independent_of_batching(splice):
    rng = np.random.default_rng(0)
    cepstra = [rng.normal(size=(frame_count, 13)).astype(np.float32) for frame_count in (1, 70, 0, 2, 301)]
    pipeline = FeaturePipeline(None, 13, splice=splice, projection=rng.normal(size=(20, 39)))
    statistics = compute_cmvn_statistics(cepstra[1])
    transform = rng.normal(size=(20, 21))
    for matrix, batched_output in zip(cepstra, pipeline.transform_cepstra(cepstra, statistics, transform), strict=True):
        assert np.array_equal(pipeline.transform_cepstra([matrix], statistics, transform)[0], batched_output)


def test_apply_cmvn_gives_zero_mean_and_optionally_unit_variance():
    features = np.random.default_rng(0).normal([5, -2], [3, 0.5], (200, 2)).astype(np.float32)
    statistics = compute_cmvn_statistics(features)
    centred = features - features.mean(axis=0)
    np.testing.assert_allclose(apply_cmvn(features, statistics), centred, atol=1e-4)
    np.testing.assert_allclose(apply_cmvn(features, statistics, True), centred / features.std(axis=0), atol=1e-4)
