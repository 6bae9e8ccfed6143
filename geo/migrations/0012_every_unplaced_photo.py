from typing import Any

from django.db import migrations, models


def examine_again(apps: Any, _schema_editor: Any) -> None:
    """The next refresh finds candidates for every photo with no position, those whose position was cleared too."""
    apps.get_model("geo", "Examination").objects.filter(latitude=None).delete()
    cleared = apps.get_model("search", "Photo").objects.filter(latitude=None, corrections__has_key="position")
    for pk in cleared.values_list("pk", flat=True):
        apps.get_model("geo", "Settled").objects.filter(pk=f"position {pk}").delete()


class Migration(migrations.Migration):
    dependencies = [
        ("geo", "0011_merges"),
    ]

    operations = [
        migrations.AddField(
            model_name="examination",
            name="bar",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="examination",
            name="stated_place",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="examination",
            name="vector",
            field=models.BinaryField(default=b""),
        ),
        migrations.AddField(
            model_name="settled",
            name="places",
            field=models.JSONField(null=True),
        ),
        migrations.AlterField(
            model_name="proposal",
            name="kind",
            field=models.CharField(
                choices=[
                    ("geotag", "Wrong geotags"),
                    ("contribution", "Contributions"),
                    ("name", "Doubtful names"),
                    ("position", "Missing positions"),
                    ("landmark", "New landmarks"),
                    ("duplicate", "Duplicates"),
                    ("unplaced", "Hard to place"),
                ],
                max_length=16,
            ),
        ),
        migrations.RunPython(examine_again, migrations.RunPython.noop),
    ]
