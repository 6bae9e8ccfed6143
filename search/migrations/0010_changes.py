from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0009_workbooks"),
    ]

    operations = [
        migrations.CreateModel(
            name="Bookmark",
            fields=[
                ("name", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("revision", models.BigIntegerField()),
                ("basis", models.CharField(max_length=32)),
                ("waiting", models.JSONField()),
                ("thorough_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="ChangeRecord",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.BigIntegerField(unique=True)),
                ("photo_ids", models.JSONField(null=True)),
            ],
        ),
        migrations.AlterField(
            model_name="picture",
            name="left_at",
            field=models.DateTimeField(db_index=True, null=True),
        ),
    ]
