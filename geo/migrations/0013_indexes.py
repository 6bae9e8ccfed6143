from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("geo", "0012_every_unplaced_photo")]

    operations = [
        migrations.AddIndex(
            model_name="examination",
            index=models.Index(fields=["bar"], condition=models.Q(bar__isnull=False), name="examination_in_doubt"),
        ),
        migrations.AddIndex(
            model_name="landmarklabel",
            index=models.Index(fields=["-photo_count", "landmark"], name="largest_landmarks"),
        ),
    ]
