from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0011_bulky_features"),
    ]

    operations = [
        migrations.AddField(
            model_name="changerecord",
            name="repacked",
            field=models.BooleanField(default=False),
        ),
    ]
