from typing import Any

import django.utils.timezone
from django.db import migrations, models


def restart_unfinished_jobs(apps: Any, _schema_editor: Any) -> None:
    """Their steps are numbered differently now. Every step is safe to repeat, and passes over what is done."""
    apps.get_model("search", "JobItem").objects.all().delete()
    apps.get_model("search", "Job").objects.filter(finished_at=None).update(
        step=0, done=0, total=0, token=None, worker="", heartbeat_at=None, crashes=0
    )


class Migration(migrations.Migration):
    dependencies = [("search", "0001_initial")]

    operations = [
        migrations.AddField("job", "turn_at", models.DateTimeField(default=django.utils.timezone.now)),
        migrations.AddField("spending", "spent_at", models.FloatField(default=0)),
        migrations.RunPython(restart_unfinished_jobs, migrations.RunPython.noop),
    ]
