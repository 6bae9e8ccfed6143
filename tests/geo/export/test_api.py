import json

import pytest
from django.urls import reverse


@pytest.mark.parametrize("kind", ["csv", "geojson", "xlsx", "gpkg", "kml", "xmp"])
def test_a_visitor_cannot_export(visitor, kind):
    assert visitor.get(reverse("api-export", args=[kind])).status_code in (401, 403)


def test_a_curator_downloads_the_csv(curator, collection):
    response = curator.get(reverse("api-export", args=["csv"]), HTTP_ACCEPT="text/csv")
    assert response["Content-Disposition"] == 'attachment; filename="collection.csv"'
    assert len(response.getvalue().splitlines()) == 1 + collection.files.count()


def test_a_curator_downloads_the_geojson(curator, collection):
    response = curator.get(reverse("api-export", args=["geojson"]))
    assert response["Content-Type"] == "application/geo+json"
    assert len(json.loads(response.getvalue())["features"]) == collection.files.count()
