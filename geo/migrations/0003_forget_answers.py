from typing import Any

from django.db import migrations


def forget_answers(apps: Any, _schema_editor: Any) -> None:
    """They were kept in the API's form. Each is worked out again when it is next opened."""
    apps.get_model("geo", "Query").objects.update(answer={}, revision=None)


class Migration(migrations.Migration):
    dependencies = [("geo", "0002_reconstruction")]

    operations = [migrations.RunPython(forget_answers, migrations.RunPython.noop)]
