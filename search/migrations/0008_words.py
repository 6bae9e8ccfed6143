import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

import search.models.words

_ADD = "INSERT INTO search_photowords_index (rowid, terms) VALUES (new.photo_id, new.terms);"
_DROP = (
    "INSERT INTO search_photowords_index (search_photowords_index, rowid, terms) "
    "VALUES ('delete', old.photo_id, old.terms);"
)
_STATEMENTS = {
    "postgresql": [
        "CREATE INDEX search_photowords_index ON search_photowords USING gin (terms, (ARRAY[photo_id / 2048]))"
    ],
    "sqlite": [
        "CREATE VIRTUAL TABLE search_photowords_index USING fts5 "
        "(terms, content=search_photowords, content_rowid=photo_id, tokenize=ascii, detail=none, columnsize=0)",
        f"CREATE TRIGGER words_added AFTER INSERT ON search_photowords BEGIN {_ADD} END",
        f"CREATE TRIGGER words_changed AFTER UPDATE ON search_photowords BEGIN {_DROP} {_ADD} END",
        f"CREATE TRIGGER words_deleted AFTER DELETE ON search_photowords BEGIN {_DROP} END",
    ],
}


def make_index(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in _STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


def drop_index(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "sqlite":
        editor.execute("DROP TABLE search_photowords_index")


class Migration(migrations.Migration):
    dependencies = [
        ("search", "0007_catalogues"),
    ]

    operations = [
        migrations.CreateModel(
            name="PhotoWords",
            fields=[
                (
                    "photo",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="search.photo",
                    ),
                ),
                ("terms", search.models.words.TermsField()),
            ],
        ),
        migrations.CreateModel(
            name="PhotoName",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("group", models.BigIntegerField(db_index=True)),
                ("public_only", models.BooleanField()),
                ("name", models.TextField()),
                (
                    "photo",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="search.photo"),
                ),
            ],
        ),
        migrations.RunPython(make_index, drop_index),
    ]
