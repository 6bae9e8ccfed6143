import numpy as np
import pytest
from scipy.sparse import csr_array

from geo.landmarks.clusters.views import find_views, group_views


def street(count, sight):
    """Who truly matches whom, when each photo sees this many places along."""
    apart = abs(np.arange(count)[:, None] - np.arange(count))
    return (apart <= sight) & (apart > 0)


def thinned(truth, keep, seed=0):
    kept = np.triu(truth & (np.random.default_rng(seed).random(truth.shape) < keep))
    return kept | kept.T


def views_of(truth, graph=None, *, public=None, at_home=None, searched=None):
    def search(centre):
        if searched is not None:
            searched.append(centre)
        return np.flatnonzero(truth[centre])

    everyone = np.ones(len(truth), bool)
    links = csr_array(truth if graph is None else graph, dtype=np.int32)
    return find_views(links, everyone if at_home is None else at_home, everyone if public is None else public, search)


def subjects(views, truth, *, positions=None, public=None):
    positions = np.zeros((len(truth), 2)) if positions is None else positions
    public = np.ones(len(truth), bool) if public is None else public
    groups = group_views(views, csr_array(truth, dtype=np.int32), positions, public)
    assert sorted(number for group in groups for number in group) == list(range(len(views)))
    return [[views[number] for number in group] for group in groups]


def photos(views):
    return {int(photo) for view in views for photo in view.members}


@pytest.mark.parametrize("seed", range(5))
def test_every_linked_photo_is_in_a_view_whose_centre_it_matches(seed):
    truth = street(150, 6)
    graph = thinned(truth, 0.3, seed)
    views = views_of(truth, graph)
    assert photos(views) >= set(np.flatnonzero(graph.any(axis=0)))
    assert all(truth[view.centre, view.members].sum() == len(view.members) - 1 > 0 for view in views)


def test_a_much_photographed_view_is_one_cluster_after_one_search():
    truth, searched = street(400, 400), []
    views = views_of(truth, thinned(truth, 0.03), searched=searched)
    assert [len(view.members) for view in views] == [400]
    assert len(searched) == 1


def test_a_photo_that_matches_nothing_is_in_no_view():
    assert views_of(street(3, 0)) == []
    assert subjects([], street(3, 0)) == []


def test_neighbours_from_another_area_may_be_members_but_not_centres():
    views = views_of(street(6, 2), at_home=np.arange(6) < 1)
    assert [(view.centre, view.members.tolist()) for view in views] == [(0, [0, 1, 2])]


def test_a_street_does_not_chain_into_one_subject():
    truth = street(300, 4)
    spans = [np.ptp(list(photos(group))) for group in subjects(views_of(truth), truth)]
    assert max(spans) <= 6 * 4


def test_one_false_match_does_not_join_two_subjects():
    truth = np.kron(np.eye(2, dtype=bool), street(6, 6))
    truth[0, 6] = truth[6, 0] = True
    assert len(subjects(views_of(truth), truth)) == 2


def test_the_photo_with_most_inliers_is_the_centre():
    inliers = street(5, 5) * (100 - 20 * abs(np.arange(5)[:, None] - np.arange(5)))
    assert [view.centre for view in views_of(inliers)] == [2]


def test_views_round_one_building_share_a_subject():
    truth = street(16, 4)
    views = views_of(truth)
    assert len(views) == 2
    assert len(subjects(views, truth)) == 1


@pytest.mark.parametrize(("second", "expected"), [((0, 0.001), 1), ((10, 10), 2), ((np.nan, np.nan), 1)])
def test_like_views_in_two_towns_are_two_subjects(second, expected):
    truth = street(16, 4)
    positions = np.array([(0, 0)] * 8 + [second] * 8, float)
    groups = subjects(views_of(truth), truth, positions=positions)
    assert len(groups) == expected
    assert not np.isnan(positions[groups[0][0].centre, 0])


@pytest.mark.parametrize("seed", range(5))
def test_private_photos_change_nothing_that_is_public(seed):
    truth = thinned(street(160, 8), 0.6, seed)
    public = np.random.default_rng(seed).random(160) < 0.5
    without = truth & public & public[:, None]

    def shown(matches):
        groups = subjects(views_of(matches, public=public), matches, public=public)
        seen = [[(v.centre, v.members[public[v.members]].tolist()) for v in group if v.public] for group in groups]
        return [group for group in seen if group]

    assert shown(truth) == shown(without) != []
    assert photos(views_of(truth, public=public)) == set(np.flatnonzero(truth.any(axis=0)))
