"""How decisions that are stored outside this app, such as edits of landmarks, follow a photo."""

from django.dispatch import Signal

# A new photo, `copy_id`, shows the same picture as `original_id`, which may have gone. Sent in its transaction.
photo_copied = Signal()
# What would be lost with `photo_ids`? Each receiver gives counts by what they are of, such as "edited landmark".
counting_work = Signal()
