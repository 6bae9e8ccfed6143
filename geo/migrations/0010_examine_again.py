from typing import Any

from django.db import migrations


def examine_again(apps: Any, _schema_editor: Any) -> None:
    """A proposed position could rest on look-alikes. The next refresh keeps only those that are verified."""
    proposed = apps.get_model("geo", "Proposal").objects.filter(kind__in=["geotag", "position"])
    apps.get_model("geo", "Examination").objects.filter(entry__photo__in=proposed.values("photo")).delete()


class Migration(migrations.Migration):
    dependencies = [("geo", "0009_trips")]

    operations = [migrations.RunPython(examine_again, migrations.RunPython.noop)]
