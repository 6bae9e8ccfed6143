from geo.places.atlas.wikidata import REQUESTS, fetch_sights


def test_some_forty_thousand_sights_come_within_wikidatas_rules(shared_data, services):
    services.wikidata.stock(shared_data / "gazetteer/wikipedia/sights.tsv.gz")
    sights = {sight.name: sight for request in REQUESTS for sight in fetch_sights(*request)}
    assert 35_000 < len(sights) < 50_000
    assert sights["Taj Mahal"].image == "Taj Mahal, Agra, India edit3.jpg"
