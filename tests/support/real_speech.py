"""Recordings of speechocean762, for tests that take the fixture `shared_directory`."""

from bwe.data.operations import sample_evenly


def list_recordings(shared_directory, count, speaker="*"):
    """Return the paths of `count` evenly spaced recordings."""
    paths = sorted(shared_directory.glob(f"corpora/speechocean762/WAVE/SPEAKER{speaker}/*"))
    assert len(paths) >= count
    return sample_evenly(paths, count)
