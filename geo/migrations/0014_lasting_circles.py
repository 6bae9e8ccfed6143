import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("geo", "0013_indexes"),
        ("search", "0012_repacked"),
    ]

    operations = [
        migrations.AlterField(
            model_name="geocluster",
            name="centre",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="search.photo"
            ),
        ),
    ]
