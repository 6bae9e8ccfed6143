from datetime import datetime
from typing import Any

from django.db import migrations, models


def upgrade_albums(apps: Any, _schema_editor: Any) -> None:
    """Each album keeps its times, its results and its decisions."""
    revision = apps.get_model("search", "Revision").objects.values_list("number", flat=True).first() or 0
    for album in apps.get_model("geo", "Album").objects.all():
        zones = []
        for photo in album.photos.all():
            for values in (photo.embedded, photo.metadata):
                if "taken" in values and "timing" not in values:  # a time with no zone was stored as +00:00
                    values["timing"] = {"reading": values["taken"].removesuffix("+00:00")}
            if "taken" in photo.metadata:
                zone = datetime.fromisoformat(photo.metadata["taken"]).utcoffset()
                zones.append(int(zone.total_seconds()) if zone else 0)
            if photo.decision:
                photo.decision["upgraded_at"] = album.version
            photo.searched = revision
            photo.save()
        # If every photo stated a zone, the offset was counted from that zone and not from UTC.
        if album.clock_offset_s is not None and zones and all(zones):
            album.clock_offset_s += max(zones, key=zones.count)
            album.save()


class Migration(migrations.Migration):
    dependencies = [("geo", "0007_album_files"), ("search", "0001_initial")]

    operations = [
        migrations.AddField(model_name="album", name="corrections", field=models.JSONField(default=dict)),
        migrations.AddField(
            model_name="albumphoto", name="searched", field=models.BigIntegerField(default=0, null=True)
        ),
        migrations.RunPython(upgrade_albums, migrations.RunPython.noop),
    ]
