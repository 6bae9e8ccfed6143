from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0008_words"),
    ]

    operations = [
        migrations.RemoveConstraint("cataloguerow", "one_row_per_line"),
        migrations.RemoveField("catalogue", "sheet"),
        migrations.RemoveField("catalogue", "header_line"),
        migrations.RemoveField("catalogue", "width"),
        migrations.AddField("catalogue", "sheets", models.JSONField(default=list)),
        migrations.AddField("cataloguerow", "sheet", models.PositiveSmallIntegerField(default=0)),
        migrations.AddConstraint(
            "cataloguerow", models.UniqueConstraint(fields=("catalogue", "sheet", "line"), name="one_row_per_line")
        ),
        migrations.AlterField(
            model_name="source",
            name="kind",
            field=models.CharField(
                choices=[
                    ("folder", "Folder"),
                    ("manifest", "Catalogue"),
                    ("files", "Single files"),
                    ("upload", "Upload"),
                    ("sample", "Sample"),
                    ("commons", "Commons"),
                    ("contributed", "Contributed"),
                ],
                max_length=16,
            ),
        ),
    ]
