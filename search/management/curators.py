from django.contrib.auth.models import User
from django.core.management.base import CommandError


def find_curator(username: str | None) -> User:
    """The name may be left out when there is only one."""
    curators = {user.username: user for user in User.objects.order_by("username")}
    if not curators:
        raise CommandError("There is no curator yet. Run `visearch serve` and open the link that it prints.")
    if username is None and len(curators) == 1:
        [username] = curators
    if username not in curators:
        raise CommandError(f"Name one of the curators: {', '.join(curators)}.")
    return curators[username]
