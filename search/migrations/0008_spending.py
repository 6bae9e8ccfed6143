from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("search", "0007_revision_altered")]

    operations = [
        migrations.CreateModel(
            name="Spending",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("repaid_at", models.FloatField(db_index=True)),
            ],
        ),
    ]
