import numpy as np

from benchmarks.album import measure


def test_runs_of_five_stripped_photos_are_placed_to_ten_metres(shared_data, db, settings):
    settings.VISEARCH_WORKERS = 1
    runs = measure(shared_data / "lund")
    errors_m, radii_m = np.array([run.errors_m for run in runs]), np.array([run.radii_m for run in runs])
    assert errors_m.shape == (25, 5)
    assert (errors_m <= radii_m).all()
    assert np.median(errors_m) < 10
    assert np.median(errors_m[1:-1], axis=1).max() < 10  # each run that has a placed photo at both ends
