from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("search", "0010_changes")]

    operations = [
        migrations.CreateModel(
            name="BulkyFeatures",
            fields=[("photo_id", models.BigIntegerField(primary_key=True, serialize=False))],
        ),
        migrations.RunSQL(
            "INSERT INTO search_bulkyfeatures (photo_id) SELECT photo_id FROM search_features", migrations.RunSQL.noop
        ),
    ]
